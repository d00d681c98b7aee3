-- Which of a rule's backends gets a request, and which of its endpoints.

local fill, directives = portico.fill, portico.filter_directives
local NONE = {}

-- As in BackendPool.java.
local AFFINITY_COOKIE = "portico-affinity"

-- Ends the value of a session cookie that a canary gave.
local CANARY_MARK = ".c"

local function present(text) return text ~= "" and text or nil end

function directives.hash(filters, part, name) filters.hash = { part = part, name = name } end

function directives.hash_by(filters, ...) filters.hash_key = { ... } end

function directives.cookie(filters, name, attributes) filters.cookie = { name = name, attributes } end

function directives.session(filters, name, secure, ...) filters.session = { name = name, secure = secure, ... } end

function directives.canary(filters, header, pattern, cookie, weight, total, sticky)
  filters.canary = { header = present(header), pattern = present(pattern) and { portico.compile(pattern) },
    cookie = present(cookie), weight = tonumber(weight), total = tonumber(total), sticky = sticky == "true" }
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

local CHOICES = { always = true, never = false }

local function is_for_canary(filters, request)
  local canary = filters.canary
  local session = canary.sticky and filters.session and portico.fetch.cookie(request, filters.session.name)
  if session and session:sub(-#CANARY_MARK) == CANARY_MARK then return true end
  local choice
  local value = canary.header and portico.fetch.header(request, canary.header)
  if value and canary.pattern then
    choice = portico.match(request, canary.pattern[1], value) and true
  elseif value then
    choice = CHOICES[value]
  end
  if choice == nil and canary.cookie then choice = CHOICES[portico.fetch.cookie(request, canary.cookie) or ""] end
  if choice ~= nil then return choice end
  return not session and math.random(canary.total) <= canary.weight
end

local function has_endpoint(backend, request)
  return (request.txn.c:nbsrv(backend.route:match("^%a+|([^|]*)")) or 0) > 0
end

-- A canary without endpoints gets nothing.
function portico.final_backend(rule, request)
  if rule.canary and is_for_canary(rule.filters, request) and has_endpoint(rule.canary, request) then return rule.canary end
  local backend = portico.choose_backend(rule, request)
  if rule.standby and not has_endpoint(backend, request) then return rule.standby end
  return backend
end

-- The backend knows one name for the cookie, and renames it back in the response.
local function apply_cookie(cookie, mark, request)
  local txn = request.txn
  local secure = cookie.secure == "true" or (cookie.secure and portico.is_https(request))
  txn:set_var("txn.cookie", cookie.name)
  txn:set_var("txn.cookie_attributes", mark .. fill(cookie, request) .. (secure and "; Secure" or ""))
  if portico.fetch.cookie(request, cookie.name) then
    local all = "; " .. table.concat(portico.lines(request, "cookie"), "; ", 0)
    local renamed = all:gsub(";%s*" .. cookie.name:gsub("%p", "%%%0") .. "=([^;.]*)[^;]*", "; " .. AFFINITY_COOKIE .. "=%1")
    txn.http:req_set_header("cookie", renamed:sub(3))
  end
end

function portico.apply_affinity(rule, backend, request)
  local own, filters = backend.filters or NONE, rule.filters or NONE
  local key
  if own.cookie then
    apply_cookie(filters.session or own.cookie, backend == rule.canary and CANARY_MARK or "", request)
  elseif own.hash and own.hash.part then
    key = portico.fetch[own.hash.part](request, own.hash.name)
  elseif filters.hash_key then
    key = fill(filters.hash_key, request)
  end
  if key and key ~= "" then request.txn:set_var("txn.hash", key) end
end
