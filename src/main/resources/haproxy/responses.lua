-- What happens to a response, and the responses that the scripts make themselves.
-- A request's changes are a list of changes to headers, with what else the response needs.

-- A page that replaces a backend's response must fit one buffer.
local MAX_PAGE = 28 * 1024
local MAX_OWN_PAGE = 1024 * 1024

-- As ingress-nginx's add_header.
local SUCCESS = { [200] = true, [201] = true, [204] = true, [206] = true, [301] = true, [302] = true,
  [303] = true, [304] = true, [307] = true, [308] = true }

local PAGE_FRAMING = { ["content-length"] = true, ["transfer-encoding"] = true, connection = true, ["keep-alive"] = true }

function portico.change(request, verb, name, value, on_success)
  local changes = request.changes
  changes[#changes + 1] = { verb = verb, name = name, on_success = on_success, value }
end

-- Returns the page's status and body, and puts its headers ahead of the rule's own changes.
local function fetch_page(changes, status, limit)
  local code, headers, body = portico.send(changes.page_request .. "x-code: " .. status .. "\r\n\r\n", limit)
  if not body or headers["x-portico-failed"] then return end
  for name, lines in pairs(headers) do
    for i = PAGE_FRAMING[name] and 0 or #lines, 1, -1 do
      table.insert(changes, 1, { verb = i == 1 and "set" or "add", name = name, lines[i] })
    end
  end
  return code, body
end

-- The request for a page is written now, since the client's is gone when the response comes.
function portico.prepare_pages(pages, request)
  if portico.depth(request) > 1 then error(500) end
  request.changes.pages = pages.statuses
  request.changes.page_request = portico.head_of(pages.subrequest, request, "GET")
end

-- HAProxy 3.0 crashes if an action ends a request itself and another then runs on the response. So
-- the front end hands the request to this service, and finish_response adds the headers.
function portico.answer(request, status, body)
  local changes = request.changes
  local code, page
  if changes.pages and changes.pages[status] and not body then code, page = fetch_page(changes, status, MAX_OWN_PAGE) end
  changes.status, changes.body = code or status, page or body or ""
  request.txn:set_var("txn.changes", "answer")
  request.txn:set_priv(changes)
end

core.register_service("answer", "http", function(applet)
  local answer = applet:get_priv()
  local bodiless = answer.status == 204 or answer.status == 304
  applet:set_status(answer.status)
  if not bodiless then applet:add_header("content-length", #answer.body) end
  applet:start_response()
  if answer.body ~= "" and not bodiless then applet:send(answer.body) end
end)

-- Takes an object with HAProxy's three methods for a response's headers.
local function apply_changes(changes, txn, response, status)
  for i = 1, #changes do
    local change = changes[i]
    if not change.on_success or SUCCESS[status or txn.f:status()] then
      if change.verb == "set" then
        response:res_set_header(change.name, change[1])
      elseif change.verb == "add" then
        response:res_add_header(change.name, change[1])
      else
        response:res_del_header(change.name)
      end
    end
  end
end

core.register_action("finish_response", { "http-after-res" }, function(txn) apply_changes(txn:get_priv(), txn, txn.http) end)

local Page = {}
Page.__index = Page

function Page:res_set_header(name, value) self.headers[name:lower()] = { value } end

function Page:res_add_header(name, value) portico.append(self.headers, name:lower(), value) end

function Page:res_del_header(name) self.headers[name:lower()] = nil end

-- It ends the request itself, so the front end runs no other action after it.
core.register_action("error_page", { "http-res" }, function(txn)
  local changes, status = txn:get_priv(), txn.f:status()
  if not changes.pages[status] then return end
  local code, body = fetch_page(changes, status, MAX_PAGE)
  if not code then return end
  local page = setmetatable({ headers = {} }, Page)
  apply_changes(changes, txn, page, code)
  txn:done({ status = code, headers = page.headers, body = body })
end)

-- Counts a body whose length the request does not give. Only the second pass has this filter.
local BodyLimit = { id = "body limit", flags = filter.FLT_CFG_FL_HTX }
BodyLimit.__index = BodyLimit

function BodyLimit.new() return setmetatable({}, BodyLimit) end

function BodyLimit:http_headers(txn, message)
  self.room = self.room or txn:get_var("txn.body_limit")
  if self.room and not message:is_resp() then filter.register_data_filter(self, message.channel) end
end

function BodyLimit:http_payload(txn, message)
  local length = message:input()
  self.room = self.room - length
  if self.room >= 0 then return length end
  txn:set_var("txn.too_large", true)
  return -1
end

core.register_filter("body_limit", BodyLimit, function(class) return class end)
