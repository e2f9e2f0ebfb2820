-- Sets Neovim up as docs/guide/editors.md says, and fixes a hazard. Run from the repository's root.
local PATIENCE_MS = 60000

local page = table.concat(vim.fn.readfile('docs/guide/editors.md'), '\n')
assert(loadstring(page:match('```lua\n(.-)```')))()

local function hazard()
  return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
    return diagnostic.code == 'hazard/lane-access'
  end)
end

-- The file names no target, so the hazard shows only if the settings arrive.
local file = vim.fn.tempname() .. '.s'
local write, read = '  v_readfirstlane_b32 s4, v0', '  /* 🙂 */ v_readlane_b32 s5, v0, s4'
vim.fn.writefile({ write, read, '  s_endpgm' }, file)
vim.cmd.edit(vim.fn.fnameescape(file))
assert(vim.wait(PATIENCE_MS, function() return hazard() ~= nil end), 'no hazard was reported')

local found = hazard()
local marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})
assert(vim.deep_equal(marked, { 's4' }), 'the hazard marks ' .. vim.inspect(marked))

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
assert(vim.wait(PATIENCE_MS, function() return hazard() == nil end), 'the hazard was not fixed')

vim.cmd('silent write')
local saved = vim.fn.readfile(file)
assert(vim.deep_equal(saved, { write, '  s_nop 3', read, '  s_endpgm' }), vim.inspect(saved))
print('Neovim fixed the hazard.\n')
