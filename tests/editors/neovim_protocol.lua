-- Has Neovim's own client make the requests that VS Code never does, and lack what it declares.
local PATIENCE_MS = 60000
local CODES = vim.lsp.protocol.ErrorCodes

local file = vim.fn.tempname() .. '.s'
local lines = { '; asmlint: target=gfx942', 'v_readfirstlane_b32 s4, v0', 'v_readlane_b32 s5, v0, s4' }
vim.fn.writefile(lines, file)
vim.cmd.edit(vim.fn.fnameescape(file))
local document = { uri = vim.uri_from_bufnr(0) }
local place = { line = 2, character = 0 }
local hover = { textDocument = document, position = place }
local actions = { textDocument = document, range = { start = place, ['end'] = place }, context = { diagnostics = {} } }
local COMMAND = { 'asmlint', 'server' }

--- Returns the error and the result. `meanwhile` runs once the request is sent.
local function ask(rpc, method, params, meanwhile)
  local answer
  rpc.request(method, params, function(error, result) answer = { error, result } end)
  if meanwhile then meanwhile() end
  assert(vim.wait(PATIENCE_MS, function() return answer ~= nil end), method .. ' got no reply')
  return answer[1], answer[2]
end

local function assert_refused(code, ...)
  local error, result = ask(...)
  assert(error and error.code == code, ('wanted error %d, got %s'):format(code, vim.inspect(error or result)))
end

--- Starts a client, whose capabilities `reduce` may change, and waits until the file is checked.
local function start(name, reduce)
  local id = assert(vim.lsp.start({
    name = name,
    cmd = COMMAND,
    before_init = function(params)
      params.capabilities = vim.deepcopy(params.capabilities)
      if reduce then reduce(params.capabilities) end
    end,
  }))
  local filter = { namespace = vim.lsp.diagnostic.get_namespace(id) }
  assert(vim.wait(PATIENCE_MS, function() return #vim.diagnostic.get(0, filter) > 0 end), 'no hazard was reported')
  return vim.lsp.get_client_by_id(id).rpc
end

local plain = start('plain', function(declared)
  declared.textDocument.hover.contentFormat = { 'plaintext' }
  declared.textDocument.codeAction.codeActionLiteralSupport = nil
end)
local passive = start('passive', function(declared) declared.workspace.applyEdit = false end)

local failed = false
local function check(name, test)
  local passed, why = pcall(test)
  failed = failed or not passed
  print(passed and ('ok: %s\n'):format(name) or ('FAILED: %s: %s\n'):format(name, why))
end

check('a client without Markdown gets plain text', function()
  local contents = select(2, ask(plain, 'textDocument/hover', hover)).contents
  assert(contents.kind == 'plaintext', 'the hover is ' .. contents.kind)
  assert(contents.value:find('^v_readlane_b32: ') and not contents.value:find('```'), contents.value)
end)

check('a client without code action literals gets commands', function()
  local _, offered = ask(plain, 'textDocument/codeAction', actions)
  assert(type(offered[1].command) == 'string' and not offered[1].edit, 'it got a literal')
end)

check('a client without applyEdit gets the edit as a result', function()
  local command = { command = 'asmlint.server.setTarget', arguments = { document.uri, 'gfx950' } }
  local _, edit = ask(passive, 'workspace/executeCommand', command)
  assert(vim.deep_equal(vim.fn.getline(1, '$'), lines), 'it was asked to edit the buffer')
  assert(vim.inspect(edit):find('gfx950'), vim.inspect(edit))
end)

check('invalid parameters are refused', function()
  assert_refused(CODES.InvalidParams, plain, 'textDocument/hover', { textDocument = document })
end)

check('a request that an edit overtakes is refused', function()
  local function edit(version, repeats)
    local text = ('%s\n.rept %d\nds_write_b32 v0, v0\n.endr\n'):format(lines[1], repeats)
    local changed = { uri = document.uri, version = version }
    passive.notify('textDocument/didChange', { textDocument = changed, contentChanges = { { text = text } } })
  end
  edit(100, 20000)
  assert_refused(CODES.ContentModified, passive, 'textDocument/hover', hover, function() edit(101, 1) end)
end)

check('a request before initialize is refused', function()
  local rpc = vim.lsp.rpc.start(COMMAND, {})
  assert_refused(CODES.ServerNotInitialized, rpc, 'textDocument/hover', hover)
  rpc.notify('exit')
end)

check('a request after shutdown is refused', function()
  ask(plain, 'shutdown')
  assert_refused(CODES.InvalidRequest, plain, 'textDocument/hover', hover)
end)

assert(not failed, 'the server broke the protocol')
