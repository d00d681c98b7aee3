-- Requests that the load balancer makes on the side: to an auth service, a mirror or for an error page.
-- They pass through a front end of their own, so that they share the backends; see InnerSections.java.

local DIRECTORY = "unix@" .. os.getenv("PORTICO_RUN") .. "/"

-- Above the inner front end's own timeout, which normally ends the wait.
local TIMEOUT_SECONDS = 15

-- Below the time for which that front end keeps an idle connection.
local IDLE_SECONDS = 2

local SPARE_SOCKETS = 16

-- HAProxy collects all garbage after a request that has opened or closed a socket and not both. So
-- a task that never ends does either.
local spare, unwanted, idle = {}, {}, {}
local chores = core.queue()

core.register_task(function()
  while true do
    while #unwanted > 0 do table.remove(unwanted):close() end
    while #spare < SPARE_SOCKETS do spare[#spare + 1] = core.tcp() end
    chores:pop_wait()
  end
end)

local function discard(socket)
  unwanted[#unwanted + 1] = socket
  chores:push(true)
end

local function connect(name)
  while #spare == 0 do core.msleep(1) end
  local socket = table.remove(spare)
  chores:push(true)
  socket:settimeout(TIMEOUT_SECONDS)
  if socket:connect(DIRECTORY .. name) then return socket end
  discard(socket)
end

-- Sends a line, and returns the one that comes back.
local function ask(socket, text)
  local sent, count = pcall(socket.send, socket, text)
  return sent and count == #text and socket:receive("*l") or nil
end

-- Returns nothing if CredentialVerifier.java does not answer.
function portico.verify(question)
  local socket = connect("verifier")
  if not socket then return end
  local answer = ask(socket, question .. "\n")
  discard(socket)
  return answer
end

local function read_head(socket, line)
  local status, headers = tonumber(line:match("^HTTP/1%.%d (%d%d%d)")), {}
  while true do
    line = socket:receive("*l")
    if not line or not status then return end
    if line == "" then break end
    local name, value = line:match("^([^:]+): *(.*)")
    portico.append(headers, name:lower(), value)
  end
  if status >= 200 then return status, headers end
  return read_head(socket, socket:receive("*l") or "")
end

local function read_exactly(socket, count)
  local bytes = count == 0 and "" or socket:receive(count)
  return bytes and #bytes == count and bytes or nil
end

-- Returns nothing for a body beyond the limit. The second result is whether the connection can be kept.
local function read_body(socket, headers, limit)
  if headers["transfer-encoding"] then
    local chunks = {}
    repeat
      local size = tonumber((socket:receive("*l") or ""):match("^%x+") or "", 16)
      local chunk = size and size <= limit and read_exactly(socket, size)
      local rest = chunk and socket:receive("*l")
      if not rest then return end
      chunks[#chunks + 1], limit = chunk, limit - size
      if size == 0 then return table.concat(chunks), rest == "" end
    until false
  elseif headers["content-length"] then
    local size = tonumber(headers["content-length"][1])
    local body = size <= limit and read_exactly(socket, size) or nil
    return body, body ~= nil
  end
  local body = limit > 0 and socket:receive(limit + 1) or ""
  return #body <= limit and body or nil
end

local function first_line(text)
  local kept = table.remove(idle)
  if kept and os.time() - kept.since >= IDLE_SECONDS then
    for _, stale in ipairs(idle) do discard(stale.socket) end
    idle = {}
  elseif kept then
    local line = ask(kept.socket, text)
    if line then return kept.socket, line end
  end
  if kept then discard(kept.socket) end
  local socket = connect("subrequests")
  return socket, socket and ask(socket, text)
end

-- Returns the status, the lines of each header, and the body if it is within the limit.
function portico.send(text, limit)
  local socket, line = first_line(text)
  local status, headers, body, reusable
  if line then status, headers = read_head(socket, line) end
  if status == 204 or status == 304 or (status and text:find("^HEAD ")) then
    body, reusable = "", true
  elseif status then
    body, reusable = read_body(socket, headers, limit)
  end
  if reusable and not headers.connection then
    idle[#idle + 1] = { socket = socket, since = os.time() }
  elseif socket then
    discard(socket)
  end
  return status, headers, body
end

-- These belong to the client's own connection and body, or choose the backend.
local NOT_PASSED_ON = { "host", "connection", "upgrade", "te", "keep-alive", "expect", "content-length",
  "transfer-encoding", "http2-settings", "x-portico-to", "x-portico-client", "x-portico-scheme", "x-portico-depth" }

portico.read_subrequest = portico.reader({
  to = function(subrequest, key, tls, method)
    subrequest.key, subrequest.tls, subrequest.method = key, tls, method ~= "" and method or nil
    subrequest.headers, subrequest.replaced = {}, {}
    for _, name in ipairs(NOT_PASSED_ON) do subrequest.replaced[name] = true end
  end,
  host = function(subrequest, ...) subrequest.host = { ... } end,
  path = function(subrequest, ...) subrequest.path = { ... } end,
  header = function(subrequest, name, ...)
    subrequest.replaced[name:lower()] = true
    portico.append(subrequest, "headers", { name = name, ... })
  end,
})

-- How many subrequests have led to this one. A URL may lead back here by any name or address.
function portico.depth(request)
  request.depth = request.depth or tonumber((request.txn.f:req_fhdr("x-portico-depth", 1) or ""):match("^%d$") or "0")
  return request.depth
end

local function lines_to_self(subrequest, host, request)
  -- With a Host such as "a.example..", {host} would name a host that the request is not for.
  if #subrequest.host > 1 and portico.host_in(host) ~= portico.variable("host", request) then error(400) end
  local https = subrequest.tls == "true" or (subrequest.tls == "" and portico.is_https(request))
  return ("x-portico-client: %s\r\nx-portico-scheme: %s\r\n")
    :format(portico.variable("client_ip_address", request), https and "https" or "http")
end

-- All but the empty line that ends the headers.
function portico.head_of(subrequest, request, method)
  local path = portico.fill(subrequest.path, request):gsub("[^!-~]", portico.escape_uri)
  local host = portico.fill(subrequest.host, request)
  local lines = { subrequest.method or method, " ", path:find("^/") and "" or "/", path, " HTTP/1.1\r\nhost: ", host,
    "\r\nx-portico-to: ", subrequest.key, "\r\nx-portico-depth: ", portico.depth(request) + 1, "\r\n",
    subrequest.key == "self" and lines_to_self(subrequest, host, request) or "" }
  for _, header in ipairs(subrequest.headers) do
    local value = portico.fill(header, request)
    if value ~= "" then lines[#lines + 1] = header.name .. ": " .. value .. "\r\n" end
  end
  local replaced = subrequest.replaced
  for line, name in request.txn.sf:req_hdrs():gmatch("(([^:\r\n]+):[^\n]*\n)") do
    -- Some servers take an underscore for a hyphen.
    if not replaced[name:find("_", 1, true) and name:gsub("_", "-") or name] then lines[#lines + 1] = line end
  end
  return table.concat(lines)
end

-- Copies that are on their way, by target. Beyond these, a slow mirror just gets fewer.
local MAX_COPIES = 32
local copies = {}

local function send_copy(key, text)
  pcall(portico.send, text, 64 * 1024)
  copies[key] = copies[key] > 1 and copies[key] - 1 or nil
end

-- The front end has waited for the body, if that fits a buffer.
core.register_action("mirror", { "http-req" }, function(txn)
  local mirror = txn:get_priv().mirror
  local body = mirror.length > 0 and txn.sf:req_body() or ""
  if #body == mirror.length and (copies[mirror.key] or 0) < MAX_COPIES then
    copies[mirror.key] = (copies[mirror.key] or 0) + 1
    core.register_task(send_copy, mirror.key, ("%scontent-length: %d\r\n\r\n"):format(mirror.head, #body) .. body)
  end
end)
