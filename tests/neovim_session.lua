-- Edits the program of test_lsp.py through Neovim's own client, and writes what it saw.
local seen = {}
local patience = 120000

local function ask(method, parameters)
  parameters = parameters or vim.lsp.util.make_position_params(0, "utf-16")
  local _, answer = next(assert(vim.lsp.buf_request_sync(0, "textDocument/" .. method, parameters, patience)))
  return answer.result
end

local function wait_for_errors(count)
  assert(vim.wait(patience, function() return #vim.diagnostic.get(0) == count end, 10))
end

local function session()
  local client = vim.lsp.start_client({ cmd = { vim.env.KILN_BIN, "lsp" } })
  vim.lsp.buf_attach_client(0, client)

  vim.fn.append("$", 'print( "🔥{{ moved.cuont }}" )')
  wait_for_errors(1)
  local mistake = vim.diagnostic.get(0)[1]
  seen.underlined = vim.fn.getline(mistake.lnum + 1):sub(mistake.col + 1, mistake.end_col)

  vim.fn.search("cuont")
  seen.completions = vim.tbl_map(function(item) return item.label end, ask("completion").items)
  vim.cmd("normal! cw" .. seen.completions[1])
  wait_for_errors(0)

  vim.fn.search("self")
  seen.hover = ask("hover").contents.value

  local edits = ask("formatting", vim.lsp.util.make_formatting_params())
  vim.lsp.util.apply_text_edits(edits, vim.api.nvim_get_current_buf(), "utf-16")
  vim.cmd("write")

  vim.fn.search("twice")
  vim.lsp.buf.definition()
  assert(vim.wait(patience, function() return vim.fn.expand("%:t") ~= "main.k" end, 10))
  seen.definition = { vim.fn.expand("%:t"), vim.fn.getline("."):sub(vim.fn.col(".")) }
  vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
end

local succeeded, cause = xpcall(session, debug.traceback)
io.stderr:write(cause or "")
vim.cmd(succeeded and "qall!" or "cquit")
