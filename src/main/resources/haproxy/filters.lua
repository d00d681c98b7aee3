-- What a rule does with a request that it has admitted. Filter.java is the reference.

local append = portico.append
local NONE = {}

-- As in BackendPool.java.
local AFFINITY_COOKIE = "portico-affinity"

-- The others are empty, as they are in Google's cloud when it cannot tell.
local VARIABLES = {
  client_encrypted = function(request) return tostring(request.txn:get_var("sess.scheme") == "https") end,
  client_ip_address = function(request) return request.txn:get_var(request.client) or "" end,
  client_port = function(request) return request.txn.sf:src_port() end,
  client_protocol = function(request) return request.txn.f:fc_http_major() == 2 and "HTTP/2" or "HTTP/1.1" end,
  -- A client may send any bytes as the name, line breaks too.
  tls_sni_hostname = function(request)
    return (request.txn:get_var("sess.sni") or request.txn.sf:ssl_fc_sni()):lower():match("^[-%w_.]*$") or ""
  end,
  tls_version = function(request) return request.txn:get_var("sess.tls_version") or request.txn.sf:ssl_fc_protocol() end,
}

-- Text and the names of variables alternate in the parts.
local function value_of(change, request)
  if #change == 1 then return change[1] end
  local parts = {}
  for i, part in ipairs(change) do
    parts[i] = i % 2 == 1 and part or VARIABLES[part] and VARIABLES[part](request) or ""
  end
  return table.concat(parts)
end

local function present(text) return text ~= "" and text or nil end

local function header_change(list)
  return function(filters, verb, name, ...) append(filters, list, { verb = verb, name = name, ... }) end
end

portico.read_filters = portico.reader({
  request = header_change("request"),
  response = header_change("response"),
  rewrite = function(filters, kind, text) filters.rewrite = { kind = kind, text = text } end,
  redirect = function(filters, status, scheme, host, port, kind, text, suffix)
    filters.redirect = { status = tonumber(status), scheme = present(scheme), host = present(host),
      port = present(port), path = present(kind) and { kind = kind, text = text }, suffix = suffix }
  end,
  respond = function(filters, status, type, body)
    filters.respond = { status = tonumber(status), type = type, body = body }
  end,
  cors = function(filters, methods, headers, exposed, credentials, age, ...)
    local cors = { methods = methods, headers = headers, exposed = present(exposed),
      credentials = credentials == "true", age = age, origins = {} }
    for i, origin in ipairs({ ... }) do
      cors.any = cors.any or origin == "*"
      cors.origins[i] = "^" .. origin:gsub("[-.]", "%%%0"):gsub("%*", "[-%%w.]+") .. "$"
    end
    filters.cors = cors
  end,
  hash = function(filters, part, name) filters.hash = { part = part, name = name } end,
  cookie = function(filters, name, attributes) filters.cookie = { name = name, attributes = attributes } end,
})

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
  local separated = result:gsub("%%2[Ff]", "/"):gsub("%%5[Cc]", "/") .. "/"
  if separated:find("[/\\]%.%.[^-%w_.~]") then error(400) end
  return result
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

local function allows(cors, origin)
  if cors.any then return true end
  for _, pattern in ipairs(#origin <= 300 and cors.origins or NONE) do
    if origin:lower():find(pattern) then return true end
  end
  return false
end

local CORS_HEADERS = { "allow-origin", "allow-credentials", "allow-methods", "allow-headers", "expose-headers", "max-age" }

-- Adds the response's changes, and returns whether the request is a preflight.
local function apply_cors(cors, request, changes)
  local function set(name, value)
    if value and value ~= "" then changes[#changes + 1] = { verb = "add", name = "access-control-" .. name, value } end
  end
  -- With credentials, browsers take a star for a name. So what was asked for is echoed.
  local function listed(list, asked)
    return list == "*" and cors.credentials and (portico.fetch.header(request, asked) or "") or list
  end
  local origin = portico.fetch.header(request, "origin")
  local preflight = origin and request.txn.f:method() == "OPTIONS"
    and portico.fetch.header(request, "access-control-request-method")
  local star = cors.any and not cors.credentials
  for _, name in ipairs(CORS_HEADERS) do changes[#changes + 1] = { verb = "del", name = "access-control-" .. name } end
  if not star then changes[#changes + 1] = { verb = "add", name = "vary", "Origin" } end
  if star or (origin and allows(cors, origin)) then
    set("allow-origin", star and "*" or origin)
    set("allow-credentials", cors.credentials and "true")
    set("expose-headers", cors.exposed)
    if preflight then
      set("allow-methods", listed(cors.methods, "access-control-request-method"))
      set("allow-headers", listed(cors.headers, "access-control-request-headers"))
      set("max-age", cors.age)
    end
  end
  return preflight
end

-- A client stays with the Service that gave it a cookie, or that its key hashes to.
function portico.choose_backend(rule, request)
  local backends = rule.backends
  if #backends == 1 then return backends[1] end
  local point = math.random(0, rule.total - 1)
  for _, backend in ipairs(backends) do
    local filters = backend.filters or NONE
    if filters.cookie and portico.fetch.cookie(request, filters.cookie.name) then return backend end
  end
  local hash = (backends[1].filters or NONE).hash
  if hash then
    local key = hash.part and portico.fetch[hash.part](request, hash.name) or request.txn:get_var(request.client)
    point = request.txn.c:crc32(key or "", 1) % rule.total
  end
  for _, backend in ipairs(backends) do
    if point < backend.below then return backend end
  end
end

-- The backend knows one name for the cookie, and renames it back in the response.
local function apply_affinity(filters, request)
  local txn, cookie, hash = request.txn, filters.cookie, filters.hash
  if hash and hash.part then
    local key = portico.fetch[hash.part](request, hash.name)
    if key and key ~= "" then txn:set_var("txn.hash", key) end
  elseif cookie then
    txn:set_var("txn.cookie", cookie.name)
    txn:set_var("txn.cookie_attributes", cookie.attributes)
    if portico.fetch.cookie(request, cookie.name) then
      local all = "; " .. table.concat(portico.lines(request, "cookie"), "; ", 0)
      local renamed = all:gsub(";%s*" .. cookie.name:gsub("%p", "%%%0") .. "=", "; " .. AFFINITY_COOKIE .. "=")
      txn.http:req_set_header("cookie", renamed:sub(3))
    end
  end
end

-- HAProxy says nothing when a header does not fit, and a client decides how much room is left.
local function change_request(changes, request)
  local http = request.txn.http
  for i = 1, changes and #changes or 0 do
    local change = changes[i]
    if change.verb == "del" then
      http:req_del_header(change.name)
    else
      local value = value_of(change, request)
      if change.verb == "set" then http:req_set_header(change.name, value) else http:req_add_header(change.name, value) end
      local written = request.txn.f:req_fhdr(change.name, -1) or ""
      if written ~= value and written ~= portico.trim(value) then error(431) end
    end
  end
end

-- Variables are read now, since the response may be made after the client's connection has gone.
local function add_changes(into, changes, request)
  for i = 1, changes and #changes or 0 do
    local change = changes[i]
    into[#into + 1] = #change > 1 and { verb = change.verb, name = change.name, value_of(change, request) } or change
  end
end

-- HAProxy 3.0 crashes if an action ends a request itself and another then runs on the response. So
-- the front end hands the request to this service, and finish_response adds the headers.
function portico.answer(request, status, body, changes)
  request.txn:set_var("txn.changes", "answer")
  changes.status, changes.body = status, body
  request.txn:set_priv(changes)
end

core.register_service("answer", "http", function(applet)
  local answer = applet:get_priv()
  applet:set_status(answer.status)
  if answer.status ~= 204 and answer.status ~= 304 then applet:add_header("content-length", #answer.body) end
  applet:start_response()
  if answer.body ~= "" then applet:send(answer.body) end
end)

local function answer_of(filters, rule, request, changes)
  if filters.cors and apply_cors(filters.cors, request, changes) then return 204, "" end
  if filters.redirect then
    changes[#changes + 1] = { verb = "set", name = "location", location(filters.redirect, rule, request) }
    return filters.redirect.status, ""
  end
  if filters.respond then
    changes[#changes + 1] = { verb = "set", name = "content-type", filters.respond.type }
    return filters.respond.status, filters.respond.body
  end
end

-- A rule's own changes come after its backend's, and so win.
function portico.serve(rule, request)
  local txn, filters, changes = request.txn, rule.filters or NONE, {}
  local backend = portico.choose_backend(rule, request)
  local own = backend.filters or NONE
  local status, body = answer_of(filters, rule, request, changes)
  add_changes(changes, own.response, request)
  add_changes(changes, filters.response, request)
  if status then
    portico.answer(request, status, body, changes)
  else
    apply_affinity(own, request)
    if filters.rewrite then
      local path = new_path(filters.rewrite, rule, request)
      if rule.kind ~= "FALLBACK" or filters.rewrite.kind == "full" then
        if not txn.http:req_set_path(path) then error(414) end
      end
    end
    change_request(own.request, request)
    change_request(filters.request, request)
    if #changes > 0 then
      txn:set_var("txn.changes", "headers")
      txn:set_priv(changes)
    end
  end
  txn:set_var("txn.route", backend.route)
end

core.register_action("finish_response", { "http-after-res" }, function(txn)
  local changes, http = txn:get_priv(), txn.http
  for i = 1, #changes do
    local change = changes[i]
    if change.verb == "set" then
      http:res_set_header(change.name, change[1])
    elseif change.verb == "add" then
      http:res_add_header(change.name, change[1])
    else
      http:res_del_header(change.name)
    end
  end
end)
