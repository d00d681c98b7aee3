-- The variables of a template. Template.java lists them.

local function header(request, name) return request.txn.f:req_fhdr(name, -1) end

-- Bounds the work for one request: the bytes in all the values that its templates take.
local BUDGET = 256 * 1024

local ESCAPES = {}
for byte = 0, 255 do ESCAPES[string.char(byte)] = ("%%%02X"):format(byte) end

function portico.escape_uri(text) return (text:gsub("[^-%w._~]", ESCAPES)) end

-- As the front end reads a Host header to route by it.
function portico.host_in(authority) return (authority:lower():gsub(":%d*$", ""):gsub("%.$", "")) end

-- For what takes long to work out, since a tenant's template may name it many times.
local function once(key, compute)
  return function(request)
    if request[key] == nil then request[key] = compute(request) or false end
    return request[key]
  end
end

-- As it was before any rewrite.
local request_uri = once("uri", function(request) return request.txn.sf:pathq() end)
portico.request_uri = request_uri

local query = once("query", function(request) return request_uri(request):match("%?(.*)") end)

-- Whether or not the password is right. A name with a control character could break a header.
local user = once("user", function(request)
  local encoded = (portico.fetch.header(request, "authorization") or ""):match("^[Bb][Aa][Ss][Ii][Cc] +([%w+/=]+)$")
  return encoded and request.txn.sc:b64dec(encoded):match("^([^%c:]*):")
end)

-- A replaced process hands on what TLS has said in the session's variables.
local function server_name(request)
  local name = request.txn:get_var("sess.sni") or request.txn.sf:ssl_fc_sni()
  -- A client may send any bytes as the name, line breaks too.
  return name:lower():match("^[-%w_.]*$") or ""
end

local function of_certificate(field)
  return function(request) return request.certificate and request.certificate[field] end
end

-- Any other is empty, as it is in Google's cloud when that cannot tell.
local VARIABLES = {
  client_encrypted = function(request) return tostring(request.txn:get_var("sess.scheme") == "https") end,
  client_ip_address = function(request) return request.txn:get_var(request.client) end,
  client_port = function(request) return request.txn.sf:src_port() end,
  client_protocol = function(request) return request.txn.f:fc_http_major() == 2 and "HTTP/2" or "HTTP/1.1" end,
  tls_sni_hostname = server_name,
  tls_version = function(request) return request.txn:get_var("sess.tls_version") or request.txn.sf:ssl_fc_protocol() end,
  host = function(request) return portico.host_in(header(request, "host") or "") end,
  authority = function(request) return header(request, "host") end,
  scheme = function(request) return portico.is_https(request) and "https" or "http" end,
  server_port = function(request) return header(request, "x-forwarded-port") end,
  method = function(request) return request.txn.f:method() end,
  path = function(request) return request.path end,
  query = query,
  query_mark = function(request) return (query(request) or "") ~= "" and "?" end,
  request_uri = request_uri,
  escaped_request_uri = once("escaped_uri", function(request) return portico.escape_uri(request_uri(request)) end),
  user = user,
  time = function()
    local now = core.now()
    return ("%d.%03d"):format(now.sec, now.usec // 1000)
  end,
  request_id = function(request)
    request.id = request.id or header(request, "x-request-id") or request.txn.sf:uuid():gsub("-", "")
    return request.id
  end,
  script_name = function(request) return request.script_name end,
  service_name = function(request) return request.rule.backends[1].route:match("^%a+|[^|]*|[^|/]*/([^|]*)") end,
  client_certificate = of_certificate("pem"),
  client_certificate_verify = of_certificate("verify"),
  client_certificate_subject = of_certificate("subject"),
  client_certificate_issuer = of_certificate("issuer"),
}

-- The first value of each name, in lower case. No pattern here may go back over a run of spaces.
local function by_name(text, pair_pattern)
  local values = {}
  for pair in text:gmatch(pair_pattern) do
    local equals = pair:find("=", 1, true)
    local name = equals and pair:sub(1, equals - 1):lower()
    if name then values[name] = values[name] or pair:sub(equals + 1) end
  end
  return values
end

local parameters = once("raw_parameters", function(request) return by_name(query(request) or "", "[^&]+") end)

local cookies = once("raw_cookies", function(request)
  local lines = portico.lines(request, "cookie")
  return by_name(lines and table.concat(lines, ";", 0) or "", "[^; ][^;]*")
end)

-- Those whose name goes on with an argument.
local FAMILIES = {
  group = function(request, number)
    if request.group then return request.group(number) end
    local regex = request.rule.groups and request.rule.groups[number]
    return regex and portico.match(request, regex, request.path)[2]
  end,
  header = function(request, name) return portico.fetch.header(request, (name:gsub("_", "-"))) end,
  parameter = function(request, name) return parameters(request)[name] end,
  cookie = function(request, name) return cookies(request)[name] end,
  -- What any client has sent as X-Forwarded-*, and otherwise what the load balancer has set.
  forwarded = function(request, name)
    return name == "proto" and request.txn:get_var("txn.sent_proto")
      or header(request, "x-original-forwarded-" .. name) or header(request, "x-forwarded-" .. name)
  end,
  date = function(_, seconds) return os.date("!%a, %d %b %Y %H:%M:%S GMT", os.time() + tonumber(seconds:match("%d+"))) end,
}

function portico.variable(name, request)
  if VARIABLES[name] then return VARIABLES[name](request) or "" end
  local family, argument = name:match("^(%a+)_(.+)")
  return FAMILIES[family] and FAMILIES[family](request, argument) or ""
end

-- Text and the names of variables alternate in a template.
function portico.fill(template, request)
  if #template == 1 then return template[1] end
  local parts = { template[1] }
  for i = 2, #template, 2 do
    parts[i], parts[i + 1] = portico.variable(template[i], request), template[i + 1]
    request.filled = (request.filled or 0) + #parts[i] + 16
    if request.filled > BUDGET then error(414) end
  end
  return table.concat(parts)
end
