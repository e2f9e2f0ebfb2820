"""The duties of LSP 3.17 that pygls leaves undone: every request gets a result or an error code."""

from __future__ import annotations

import json
import logging
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.language_server import lsp_method

_CODES = types.ErrorCodes


def error(code: types.ErrorCodes | types.LSPErrorCodes, message: str) -> JsonRpcException:
    """Return the exception that answers a request with an error."""
    return JsonRpcException(message, code.value)


def is_worth_logging(record: logging.LogRecord) -> bool:
    """pygls would log each error code with a traceback, and each cancellation that comes late."""
    is_answer = bool(record.exc_info and record.exc_info[0] is JsonRpcException)
    return not (is_answer or str(record.msg).startswith("Cancel notification"))


class Protocol(LanguageServerProtocol):
    """Judges each message before pygls hands it to a handler."""

    _initialized = False

    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        # pygls calls this for every object inside a message too, and loses the id if it fails.
        return data

    def handle_message(self, message: Any) -> None:
        if not isinstance(message, dict):
            self.refuse(None, error(_CODES.InvalidRequest, "a message must be an object"))
            return
        try:
            typed = self._admitted(message)
        except JsonRpcException as refusal:
            if "id" in message and not message.keys() & {"result", "error"}:
                self.refuse(message["id"], refusal)
            else:
                logging.getLogger(__name__).warning("dropped a message: %s", refusal.message)
            return
        self._initialized |= message.get("method") == types.INITIALIZE
        super().handle_message(typed)

    def refuse(self, request: object, refusal: JsonRpcException) -> None:
        """Answer a request that no handler saw. Its id is null if it could not be read."""
        body = {"code": refusal.code, "message": refusal.message}
        self._send_data({"jsonrpc": self.VERSION, "id": request, "error": body})

    def _admitted(self, message: dict[str, Any]) -> Any:
        method, is_answer = message.get("method"), bool(message.keys() & {"result", "error"})
        if message.get("jsonrpc") != self.VERSION or not (isinstance(method, str) or is_answer):
            raise error(_CODES.InvalidRequest, "this is not a message of JSON-RPC 2.0")
        if not self._initialized and method not in (types.INITIALIZE, types.EXIT):
            raise error(_CODES.ServerNotInitialized, f"{method} came before initialize")
        if self._initialized and method == types.INITIALIZE:
            raise error(_CODES.InvalidRequest, "the server has been initialized already")
        if self._shutdown and method != types.EXIT and not is_answer:
            raise error(_CODES.InvalidRequest, f"{method} came after shutdown")
        handled = method in self.fm.features or method in self.fm.builtin_features
        if "id" in message and not (handled or is_answer):
            raise error(_CODES.MethodNotFound, f"there is no method {method}")
        try:
            return super().structure_message(message)
        except JsonRpcException:
            raise error(_CODES.InvalidParams, f"the parameters of {method} are invalid") from None

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(  # type: ignore[override]
        self, params: types.ExecuteCommandParams
    ) -> object:
        """Run a command in the request's own task, so that cancelling the request stops it."""
        if (command := self.fm.commands.get(params.command)) is None:
            raise error(_CODES.InvalidParams, f"there is no command {params.command}")
        return await command(*params.arguments or ())


class Server(LanguageServer):
    """A server that speaks `Protocol`."""

    protocol: Protocol

    def report_server_error(self, fault: Exception, source: Any) -> None:
        if isinstance(fault, json.JSONDecodeError | UnicodeDecodeError):
            self.protocol.refuse(None, error(_CODES.ParseError, f"this is not JSON: {fault}"))
        else:
            super().report_server_error(fault, source)
