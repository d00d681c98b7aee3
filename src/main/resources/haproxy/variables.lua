-- The variables of a template. Template.java lists them.

local function header(request, name) return request.txn.f:req_fhdr(name, -1) end

function portico.escape_uri(text)
  return (text:gsub("[^-%w._~]", function(character) return ("%%%02X"):format(character:byte()) end))
end

-- As it was before any rewrite.
local function request_uri(request)
  request.uri = request.uri or request.txn.sf:pathq()
  return request.uri
end
portico.request_uri = request_uri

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
  host = function(request) return ((header(request, "host") or ""):lower():gsub("%.?:%d*$", ""):gsub("%.$", "")) end,
  authority = function(request) return header(request, "host") end,
  scheme = function(request) return portico.is_https(request) and "https" or "http" end,
  server_port = function(request) return header(request, "x-forwarded-port") end,
  method = function(request) return request.txn.f:method() end,
  path = function(request) return request.path end,
  query = function(request) return request_uri(request):match("%?(.*)") end,
  query_mark = function(request) return request_uri(request):match("(%?).") end,
  request_uri = request_uri,
  escaped_request_uri = function(request) return portico.escape_uri(request_uri(request)) end,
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

local function first_in_any_case(text, separator, name)
  for pair in text:gmatch("[^" .. separator .. "]+") do
    local key, value = pair:match("^ *([^=]*)=(.*)")
    if key and key:lower() == name then return value end
  end
end

-- Those whose name goes on with an argument.
local FAMILIES = {
  group = function(request, number)
    if request.group then return request.group(number) end
    local regex = request.rule.groups and request.rule.groups[number]
    return regex and portico.match(request, regex, request.path)[2]
  end,
  header = function(request, name) return portico.fetch.header(request, (name:gsub("_", "-"))) end,
  parameter = function(request, name) return first_in_any_case(VARIABLES.query(request) or "", "&", name) end,
  cookie = function(request, name)
    local lines = portico.lines(request, "cookie")
    return lines and first_in_any_case(table.concat(lines, ";", 0), ";", name)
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
  local parts = {}
  for i = 1, #template do parts[i] = i % 2 == 1 and template[i] or portico.variable(template[i], request) end
  return table.concat(parts)
end
