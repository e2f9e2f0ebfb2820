/** Give AMDGPU files their language, unless the user has chosen another. */
import * as vscode from "vscode";
import { LANGUAGE } from "./language";
import { isAmdgpu, isAssociated, isCandidate } from "./recognise";

const HEAD = new vscode.Range(0, 0, 5000, 0);
const MOST_CHARACTERS = 500_000;
const PAUSE_MS = 500;

export function detectByContent(memory: vscode.Memento): vscode.Disposable {
  const chosen = new WeakSet<vscode.TextDocument>();
  const timers = new WeakMap<vscode.TextDocument, NodeJS.Timeout>();
  const declined = (document: vscode.TextDocument) => `declined ${document.uri.toString()}`;

  function consider(document: vscode.TextDocument): void {
    const { uri, languageId } = document;
    if (languageId === LANGUAGE) {
      if (memory.get(declined(document))) void memory.update(declined(document), undefined);
      return;
    }
    if (document.isClosed || chosen.has(document) || memory.get(declined(document))) return;
    if (!isCandidate(uri.path, languageId)) return;
    const settings = vscode.workspace.getConfiguration(undefined, uri);
    if (!settings.get("asmlint.detectByContent")) return;
    if (isAssociated(uri.path, Object.keys(settings.get("files.associations") ?? {}))) return;
    if (isAmdgpu(uri.path, document.getText(HEAD).slice(0, MOST_CHARACTERS))) {
      void vscode.languages.setTextDocumentLanguage(document, LANGUAGE);
    }
  }

  // A change of language is announced as a close and an open of a document that stays open.
  function noteChoice(document: vscode.TextDocument): void {
    if (document.isClosed) return;
    chosen.add(document);
    if (document.languageId === LANGUAGE) void memory.update(declined(document), true);
  }

  function considerLater({ document }: vscode.TextDocumentChangeEvent): void {
    clearTimeout(timers.get(document));
    timers.set(document, setTimeout(consider, PAUSE_MS, document));
  }

  const considerAll = () => vscode.workspace.textDocuments.forEach(consider);
  const listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(consider),
    vscode.workspace.onDidCloseTextDocument(noteChoice),
    vscode.workspace.onDidChangeTextDocument(considerLater),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("asmlint.detectByContent")) considerAll();
    }),
  );
  considerAll();
  return listeners;
}
