/** Give AMDGPU files their language, unless the user has chosen another. */
import { posix } from "node:path";
import * as vscode from "vscode";
import { LANGUAGE } from "./language";
import { hasAssemblyName, isAmdgpu, isAmdgpuBuffer, isAssociated, isCandidate } from "./recognise";
import type { Server } from "./server";
import { isIncluded } from "./unsaved";

const HEAD = new vscode.Range(0, 0, 5000, 0);
const MOST_CHARACTERS = 500_000;
const PAUSE_MS = 200;
/** A header that a kernel shares with the host's code keeps its language. */
const HEADERS = ["c", "cpp", "cuda-cpp", "hip"];

/** A new file has no text to go by, but its workspace may show what it is for. */
function isAmongKernels(uri: vscode.Uri): boolean {
  const folder = posix.dirname(uri.path);
  return (
    !!vscode.workspace.getConfiguration("asmlint", uri).get("target") ||
    vscode.workspace.textDocuments.some(
      (other) => other.languageId === LANGUAGE && posix.dirname(other.uri.path) === folder,
    )
  );
}

function isOurs(document: vscode.TextDocument, server: Server): boolean {
  const { uri, languageId } = document;
  if (!HEADERS.includes(languageId) && isIncluded(document, server)) return true;
  const isUntitled = document.isUntitled && !hasAssemblyName(uri.path);
  if (!isUntitled && !isCandidate(uri.path, languageId)) return false;
  const text = document.getText(HEAD).slice(0, MOST_CHARACTERS);
  if (isUntitled) return isAmdgpuBuffer(text);
  return text.trim() ? isAmdgpu(uri.path, text) : hasAssemblyName(uri.path) && isAmongKernels(uri);
}

export function detectByContent(memory: vscode.Memento, server: Server): vscode.Disposable {
  const chosen = new WeakSet<vscode.TextDocument>();
  const waiting = new WeakSet<vscode.TextDocument>();
  let included = "";
  const declined = (document: vscode.TextDocument) => `declined ${document.uri.toString()}`;

  function consider(document: vscode.TextDocument): void {
    const { uri, languageId } = document;
    if (languageId === LANGUAGE) {
      if (memory.get(declined(document))) void memory.update(declined(document), undefined);
      return;
    }
    if (document.isClosed || chosen.has(document) || memory.get(declined(document))) return;
    const settings = vscode.workspace.getConfiguration(undefined, uri);
    if (!settings.get("asmlint.detectByContent")) return;
    if (isAssociated(uri.path, Object.keys(settings.get("files.associations") ?? {}))) return;
    if (isOurs(document, server)) {
      void vscode.languages.setTextDocumentLanguage(document, LANGUAGE);
    }
  }

  // A change of language is announced as a close and an open of a document that stays open.
  function noteChoice(document: vscode.TextDocument): void {
    if (document.isClosed) return;
    const wasOurs = document.languageId === LANGUAGE;
    // VS Code guesses the language of an untitled buffer itself, and uses its name again.
    if (wasOurs || !document.isUntitled) chosen.add(document);
    if (wasOurs && !document.isUntitled) void memory.update(declined(document), true);
  }

  function considerLater({ document }: vscode.TextDocumentChangeEvent): void {
    if (waiting.has(document)) return;
    waiting.add(document);
    setTimeout(() => {
      waiting.delete(document);
      consider(document);
    }, PAUSE_MS);
  }

  const considerAll = () => vscode.workspace.textDocuments.forEach(consider);
  const listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(consider),
    vscode.workspace.onDidCloseTextDocument(noteChoice),
    vscode.workspace.onDidChangeTextDocument(considerLater),
    server.onDidChange(() => {
      const earlier = included;
      included = server.included.join("\n");
      if (included !== earlier) considerAll();
    }),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("asmlint.detectByContent")) considerAll();
    }),
  );
  considerAll();
  return listeners;
}
