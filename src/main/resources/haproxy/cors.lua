-- CORS. Filter.Cors is the reference.

local change = portico.change
local NONE = {}

local HEADERS = { "allow-origin", "allow-credentials", "allow-methods", "allow-headers", "expose-headers", "max-age" }

function portico.filter_directives.cors(filters, methods, headers, exposed, credentials, age, eager, ...)
  local cors = { methods = methods, headers = headers, exposed = exposed, credentials = credentials == "true",
    age = age, origins = {} }
  for i, origin in ipairs({ ... }) do
    cors.any = cors.any or origin == "*"
    cors.origins[i] = "^" .. origin:gsub("[-.]", "%%%0"):gsub("%*", eager == "true" and "[-%%w]+" or "[-%%w.]+") .. "$"
  end
  filters[eager == "true" and "eager_cors" or "cors"] = cors
end

local function allows(cors, origin)
  if cors.any then return true end
  for _, pattern in ipairs(#origin <= 300 and cors.origins or NONE) do
    if origin:lower():find(pattern) then return true end
  end
  return false
end

local function set(request, verb, name, value)
  if value and value ~= "" then change(request, verb, "access-control-" .. name, value) end
end

-- Each adds the response's changes, and returns whether the request is a preflight.
function portico.apply_cors(cors, request)
  -- With credentials, browsers take a star for a name. So what was asked for is echoed.
  local function listed(list, asked)
    return list == "*" and cors.credentials and (portico.fetch.header(request, asked) or "") or list
  end
  local origin = portico.fetch.header(request, "origin")
  local preflight = origin and request.txn.f:method() == "OPTIONS"
    and portico.fetch.header(request, "access-control-request-method")
  local star = cors.any and not cors.credentials
  for _, name in ipairs(HEADERS) do change(request, "del", "access-control-" .. name) end
  if not star then change(request, "add", "vary", "Origin") end
  if star or (origin and allows(cors, origin)) then
    set(request, "add", "allow-origin", star and "*" or origin)
    set(request, "add", "allow-credentials", cors.credentials and "true")
    set(request, "add", "expose-headers", cors.exposed)
    if preflight then
      set(request, "add", "allow-methods", listed(cors.methods, "access-control-request-method"))
      set(request, "add", "allow-headers", listed(cors.headers, "access-control-request-headers"))
      set(request, "add", "max-age", cors.age)
    end
  end
  return preflight
end

function portico.apply_eager_cors(cors, request)
  local origin = cors.any and "*" or request.txn.f:req_fhdr("origin", 1)
  if not cors.any then change(request, "add", "vary", "Origin") end
  if not (origin and allows(cors, origin)) then return false end
  set(request, "set", "allow-origin", origin)
  set(request, "set", "allow-credentials", cors.credentials and "true")
  set(request, "set", "allow-methods", cors.methods)
  set(request, "set", "allow-headers", cors.headers)
  set(request, "set", "expose-headers", cors.exposed)
  set(request, "set", "max-age", cors.age)
  return request.txn.f:method() == "OPTIONS"
end
