-- What a rule does with a request: answers it, or passes it on in another form. Filter.java is the reference.

local append, change, fill = portico.append, portico.change, portico.fill
local directives = portico.filter_directives
local NONE = {}

local REDIRECTS = { [301] = true, [302] = true, [303] = true, [307] = true, [308] = true }

-- With its headers, a longer body does not fit a buffer.
local MAX_MIRRORED_BODY = 24 * 1024

local function present(text) return text ~= "" and text or nil end

for _, list in ipairs({ "request", "response", "success" }) do
  directives[list] = function(filters, verb, name, ...)
    append(filters, list == "request" and list or "response", { verb = verb, name = name, on_success = list == "success", ... })
  end
end

for _, list in ipairs({ "response", "success" }) do
  directives["step_" .. list] = function(filters, ...) directives[list](filters.steps[#filters.steps], ...) end
end

function directives.rewrite(filters, kind, text) filters.rewrite = { kind = kind, text = text } end

function directives.redirect(filters, status, scheme, host, port, kind, text, suffix)
  filters.redirect = { status = tonumber(status), scheme = present(scheme), host = present(host),
    port = present(port), path = present(kind) and { kind = kind, text = text }, suffix = suffix }
end

function directives.respond(filters, status, type, body)
  filters.respond = { status = tonumber(status), type = type, body = body }
end

function directives.step(filters, status, type, ...)
  local step = { status = tonumber(status), type = type, checks = {}, groups = {}, ... }
  step.is_last = step.status or #step > 1 or step[1] ~= ""
  append(filters, "steps", step)
end

function directives.check(filters, negate, pattern, ...)
  append(filters.steps[#filters.steps], "checks", { negate = negate == "true", regex = portico.compile(pattern), ... })
end

function directives.step_group(filters, number, pattern)
  filters.steps[#filters.steps].groups[number] = portico.compile(pattern)
end

function directives.mirror(filters, subrequest, body)
  filters.mirror = { subrequest = portico.read_subrequest(subrequest), body = body == "true" }
end

function directives.pages(filters, subrequest, ...)
  filters.pages = { subrequest = portico.read_subrequest(subrequest), statuses = {} }
  for _, status in ipairs({ ... }) do filters.pages.statuses[tonumber(status)] = true end
end

function directives.fastcgi(filters, index) filters.fastcgi = { index = index } end

function directives.parameter(filters, name, ...) table.insert(filters.fastcgi, { name = "txn.fcgi_" .. name, ... }) end

local function unless_climbing(path)
  if not path:find("..", 1, true) then return path end
  local separated = path:gsub("%%2[Ff]", "/"):gsub("%%5[Cc]", "/") .. "/"
  if separated:find("[/\\]%.%.[^-%w_.~]") then error(400) end
  return path
end

-- As PathRewrite.apply.
local function new_path(change, rule, request)
  local path, result = request.path, nil
  if change.kind == "full" then
    result = change.text:gsub("%$([1-9])", function(number)
      local regex = rule.groups and rule.groups[number]
      return regex and portico.match(request, regex, path)[2] or ""
    end)
  elseif rule.kind == "FALLBACK" then
    return path
  else
    local rest = rule.stem and path:sub(#rule.stem + 1) or ""
    result = (rest:sub(1, 1) == "/" and change.text:gsub("/$", "") or change.text) .. rest
  end
  return unless_climbing(result)
end

-- As Filter.Redirect.location.
local function location(redirect, rule, request)
  local txn = request.txn
  local scheme = redirect.scheme or (portico.is_https(request) and "https" or "http")
  local authority = portico.fetch.header(request, "host") or ""
  if redirect.scheme or redirect.host or redirect.port then
    authority = redirect.host or authority:gsub(":%d*$", "")
    if redirect.port and redirect.port ~= (scheme == "https" and "443" or "80") then
      authority = authority .. ":" .. redirect.port
    end
  end
  local path, query = txn.sf:pathq():match("^([^?]*)(.*)")
  return scheme .. "://" .. authority .. (redirect.path and new_path(redirect.path, rule, request) or path)
    .. (redirect.suffix or query)
end

-- As RequestStep.apply.
local function text_of_step(step, request)
  local value
  for _, check in ipairs(step.checks) do
    value = fill(check, request)
    if (portico.match(request, check.regex, value) ~= nil) == check.negate then return end
  end
  request.group = function(number) return step.groups[number] and portico.match(request, step.groups[number], value)[2] end
  local text = fill(step, request)
  request.group = nil
  return text
end

-- The status of the first step that turns the request away, under that reading of its path.
function portico.refusing_step(filters, request, path)
  local own = request.path
  request.path = path
  local status
  for _, step in ipairs(filters.steps or NONE) do
    if step.is_last and text_of_step(step, request) then
      status = step.status
      break
    end
  end
  request.path = own
  return status and status >= 400 and status or nil
end

-- Returns the status and body, if a step answers.
function portico.apply_steps(filters, request)
  for _, step in ipairs(filters.steps) do
    local text = text_of_step(step, request)
    if text then portico.add_changes(step.response, request) end
    if text and step.is_last and not step.status then
      request.new_uri = text
      return
    elseif text and step.is_last then
      local redirects = REDIRECTS[step.status]
      -- It comes first, so that the rule's own change of the type wins.
      local header = redirects and { verb = "set", name = "location", text } or { verb = "set", name = "content-type", step.type }
      if redirects or text ~= "" then table.insert(request.changes, 1, header) end
      return step.status, not redirects and present(text) or nil
    end
  end
end

-- HAProxy says nothing when a header does not fit, and a client decides how much room is left.
local function write_header(request, verb, name, value)
  local http = request.txn.http
  if verb == "set" then http:req_set_header(name, value) else http:req_add_header(name, value) end
  local written = request.txn.f:req_fhdr(name, -1) or ""
  if written ~= value and written ~= portico.trim(value) then error(431) end
end

function portico.add_header(request, name, value) write_header(request, "add", name, value) end

-- Variables are read first, so that none sees another's change. A rule leaves out a header whose
-- variables come out empty, as nginx does; a backend's settings send it, as Google's cloud does.
local function change_request(changes, request, omits_empty)
  local values = {}
  for i = 1, #changes do values[i] = changes[i].verb ~= "del" and fill(changes[i], request) end
  for i = 1, #changes do
    local each = changes[i]
    local omitted = omits_empty and values[i] == "" and #each > 1
    if values[i] and not omitted then
      write_header(request, each.verb, each.name, values[i])
    elseif each.verb ~= "add" and each.name:lower() ~= "host" then
      request.txn.http:req_del_header(each.name)
    end
  end
end

-- Variables are read now, since the response may be made after the client's connection has gone.
function portico.add_changes(changes, request)
  local into = request.changes
  for i = 1, changes and #changes or 0 do
    local each = changes[i]
    into[#into + 1] = #each > 1 and { verb = each.verb, name = each.name, on_success = each.on_success, fill(each, request) } or each
  end
end

-- Returns the status and body, if the rule answers in place of a backend.
function portico.own_answer(rule, request)
  local filters = rule.filters
  if filters.redirect then
    change(request, "set", "location", location(filters.redirect, rule, request))
    return filters.redirect.status
  end
  if filters.respond then
    change(request, "set", "content-type", filters.respond.type)
    return filters.respond.status, present(filters.respond.body)
  end
end

-- A step's own query comes before the request's, unless a question mark ends it.
local function rewrite(rule, request)
  local txn, filters, uri = request.txn, rule.filters, portico.request_uri(request)
  if request.new_uri then
    local path, query = request.new_uri:gsub("[^!-~]", portico.escape_uri):match("^/?([^?]*)(.*)")
    local own = uri:match("%?(.+)")
    if query:sub(-1) == "?" then query, own = query:sub(1, -2), nil end
    request.forwarded_path = unless_climbing("/" .. path)
    if not txn.http:req_set_path(request.forwarded_path) then error(414) end
    if request.new_uri:find("?", 1, true) then
      query = own and query ~= "" and query .. "&" .. own or query
      if not txn.http:req_set_uri(request.forwarded_path .. query) then error(414) end
    end
  elseif rule.kind ~= "FALLBACK" or filters.rewrite.kind == "full" then
    request.forwarded_path = new_path(filters.rewrite, rule, request)
    if not txn.http:req_set_path(request.forwarded_path) then error(414) end
  end
end

-- A body of unknown length, or one that does not fit, is not mirrored, and nor is its request.
local function prepare_mirror(mirror, request)
  local txn = request.txn
  local length = mirror.body and tonumber(txn.f:req_fhdr("content-length", 1) or "0") or 0
  local unknown = mirror.body and (txn.f:req_fhdr("transfer-encoding", 1) or (length == 0 and txn.f:req_body_len() > 0))
  if length > MAX_MIRRORED_BODY or unknown or portico.depth(request) > 0 then return end
  request.changes.mirror = { key = mirror.subrequest.key, length = length,
    head = portico.head_of(mirror.subrequest, request, txn.f:method()) }
  txn:set_var("txn.mirror", length)
end

local function prepare_fastcgi(fastcgi, request)
  local path = request.forwarded_path or request.path
  request.script_name = path:sub(-1) == "/" and path .. fastcgi.index or path
  for _, parameter in ipairs(fastcgi) do request.txn:set_var(parameter.name, fill(parameter, request)) end
end

-- A rule's own changes come after its backend's, and so win.
function portico.forward(rule, backend, request)
  local txn, filters, own = request.txn, rule.filters or NONE, backend.filters or NONE
  if request.used_password then
    -- This keeps the header for the variables that ask for it.
    if filters.request or filters.response then portico.lines(request, "authorization") end
    txn.http:req_del_header("authorization")
  end
  if filters.mirror then prepare_mirror(filters.mirror, request) end
  portico.apply_affinity(rule, backend, request)
  if filters.rewrite or request.new_uri then rewrite(rule, request) end
  if filters.fastcgi then prepare_fastcgi(filters.fastcgi, request) end
  if backend == rule.standby then
    change_request({ { verb = "set", name = "x-code", "503" } }, request)
    for _, header in ipairs(filters.pages.subrequest.headers) do
      if fill(header, request) ~= "" then write_header(request, "set", header.name, fill(header, request)) end
    end
  elseif request.changes.pages then
    -- HAProxy's own 502, 503 and 504 can be replaced only as the answer of a second pass.
    local pages = request.changes.pages
    txn:set_var("txn.intercept", (pages[502] or pages[503] or pages[504]) and "own" or "backend")
  end
  if own.request then change_request(own.request, request) end
  if filters.request then change_request(filters.request, request, true) end
end
