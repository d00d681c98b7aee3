-- Who gets in. Each check returns nothing to admit a request, or else the status to answer with.

local append, change, fill = portico.append, portico.change, portico.fill
local directives = portico.filter_directives
local ranges = Map.new("ranges.map", Map._beg)

-- A changed password counts after this at the latest. CredentialVerifier.java remembers for longer.
local PASSWORD_SECONDS = 1
local CERTIFICATE_SECONDS = 10

-- A longer answer of an auth service only costs its connection.
local MAX_AUTH_BODY = 4096

local CERTIFICATE_HEADERS = { ["ssl-client-verify"] = "verify", ["ssl-client-subject-dn"] = "subject",
  ["ssl-client-issuer-dn"] = "issuer", ["ssl-client-cert"] = "pem" }

function directives.denied(filters, list) filters.denied = list end

function directives.any(filters, list) filters.any = { ranges = list } end

function directives.basic(filters, passwords, namespace, realm)
  filters.basic = { question = "password " .. namespace .. " " .. passwords .. " ",
    challenge = 'Basic realm="' .. realm:gsub('["\\]', "\\%0") .. '"' }
end

function directives.auth(filters, subrequest, always_set_cookie)
  filters.auth = { subrequest = portico.read_subrequest(subrequest), copies = {}, reserved = {},
    cookies_on_success = always_set_cookie ~= "true" }
end

function directives.copy(filters, from, to)
  append(filters.auth, "copies", { from = from:lower(), to = to })
  filters.auth.reserved[to:lower():gsub("_", "-")] = true
end

function directives.sign_in(filters, ...) filters.auth.sign_in = { ... } end

function directives.certificate(filters, trust, verification, forward, subject)
  filters.certificate = { trust = trust, verification = verification, forward = forward == "true",
    subject = subject and { portico.compile(subject) } }
end

function directives.certificate_error(filters, ...) filters.certificate.error_page = { ... } end

function directives.limit(filters, scope, connections, status, connections_status, exempt)
  filters.limit = { scope = scope, connections = tonumber(connections), status = tonumber(status),
    connections_status = tonumber(connections_status), exempt = exempt, rates = {} }
end

function directives.rate(filters, microseconds, burst)
  append(filters.limit, "rates", { interval = tonumber(microseconds), burst = tonumber(burst) })
end

-- SourceRangeMap.java has the form of the keys.
function portico.is_in(list, request)
  local address = request.txn:get_var("txn.address") or ""
  return ranges:lookup(("%s/%d/%s"):format(list, #address, address)) ~= nil
end

-- An address that cannot be read could be any.
function portico.check_denied(filters, request)
  if filters.denied and (not request.txn:get_var("txn.address") or portico.is_in(filters.denied, request)) then return 403 end
end

-- Returns a function that asks the verifier, and keeps the answers that admit for some seconds.
local function remembering(seconds)
  local answers, period = {}, 0
  return function(key, question)
    local now = os.time() // seconds
    if now ~= period then answers, period = {}, now end
    local known = answers
    local answer = known[key] or portico.verify(question and question() or key)
    if answer and answer:find("^valid") then known[key] = answer end
    return answer
  end
end

local verify_password, verify_certificate = remembering(PASSWORD_SECONDS), remembering(CERTIFICATE_SECONDS)

-- Also under the names that some servers take for the same, with underscores.
local function remove_headers(names, request)
  for name in request.txn.sf:req_hdr_names():gmatch("[^,]+") do
    if names[name:find("_", 1, true) and name:gsub("_", "-") or name] then request.txn.http:req_del_header(name) end
  end
  request.headers = nil
end

local function certificate_of(policy, request)
  local txn = request.txn
  local function sent(variable, fetch) return txn:get_var(variable) or txn.sc:base64(txn.sf[fetch](txn.sf)) end
  local leaf = sent("sess.certificate", "ssl_c_der")
  if leaf == "" then return { verify = "NONE" } end
  local answer = verify_certificate(policy.trust .. leaf, function()
    return ("certificate %s %s %s"):format(portico.text_of(policy.trust), leaf, sent("sess.chain", "ssl_c_chain_der"))
  end)
  local verdict, subject, issuer, pem = (answer or ""):match("^(%a+)\t([^\t]*)\t([^\t]*)\t(.*)")
  if not verdict then return end
  return { verdict = verdict, verify = verdict == "valid" and "SUCCESS" or "FAILED:" .. verdict, subject = subject,
    issuer = issuer, pem = pem }
end

-- HAProxy only asks for the certificate. What it has verified says nothing here, since a session can be
-- resumed under another name.
function portico.check_certificate(policy, request)
  local name = portico.variable("tls_sni_hostname", request):gsub("%.$", "")
  if name ~= "" and name ~= portico.variable("host", request) then return 421 end
  local certificate = certificate_of(policy, request)
  if not certificate then return 503 end
  local verdict = certificate.verdict
  if not (verdict == "valid" or (not verdict and policy.verification ~= "REQUIRED")
      or (verdict == "untrusted" and policy.verification == "UNVERIFIED")) then
    if not policy.error_page then return 400 end
    change(request, "set", "location", fill(policy.error_page, request))
    return 302
  end
  if policy.subject and not (verdict == "valid" and portico.match(request, policy.subject[1], certificate.subject)) then
    return 403
  end
  -- The headers are those of the request's own rule, which is checked first.
  if request.certificate then return end
  request.certificate = certificate
  remove_headers(CERTIFICATE_HEADERS, request)
  for header, field in pairs(CERTIFICATE_HEADERS) do
    if certificate[field] and (field ~= "pem" or policy.forward) then portico.add_header(request, header, certificate[field]) end
  end
end

local function check_password(basic, request)
  local credentials = (request.txn.f:req_fhdr("authorization", 1) or ""):match("^[Bb][Aa][Ss][Ii][Cc] +([%w+/=]+)$")
  local answer = credentials and #credentials <= 1024 and (verify_password(basic.question .. credentials) or "unavailable")
  if answer == "valid" then return end
  if answer == "unavailable" then return 503 end
  request.challenges = { basic.challenge }
  return 401
end

local function check_service(auth, request)
  -- The auth URL leads to a route that would ask again, without end.
  if portico.depth(request) > 1 then return 500 end
  local status, headers = portico.send(portico.head_of(auth.subrequest, request, "GET") .. "\r\n", MAX_AUTH_BODY)
  if not status then return 500 end
  for _, cookie in ipairs(headers["set-cookie"] or {}) do
    change(request, "add", "set-cookie", cookie, auth.cookies_on_success)
  end
  if status >= 200 and status < 300 then
    for _, copy in ipairs(auth.copies) do
      local value = table.concat(headers[copy.from] or {}, ", ")
      if value ~= "" then portico.add_header(request, copy.to, value) end
    end
    return
  end
  if status == 401 then request.challenges = request.challenges or headers["www-authenticate"] end
  return (status == 401 or status == 403) and status or 500
end

local function authenticate(filters, request)
  local any, basic, auth = filters.any, filters.basic, filters.auth
  if auth and auth.copies[1] then remove_headers(auth.reserved, request) end
  if any and any.ranges and portico.is_in(any.ranges, request) then return end
  local refusal = basic and check_password(basic, request)
  if not auth or (basic and (any and not refusal or not any and refusal)) then return refusal end
  local second = check_service(auth, request)
  return second == 403 and refusal or second
end

function portico.check_authentication(filters, request)
  if not (filters.basic or filters.auth) then return end
  request.used_password = request.used_password or filters.basic
  request.challenges = nil
  local status = authenticate(filters, request)
  if status ~= 401 then return status end
  if filters.auth and filters.auth.sign_in then
    change(request, "set", "location", fill(filters.auth.sign_in, request))
    return 302
  end
  for _, challenge in ipairs(request.challenges or {}) do change(request, "add", "www-authenticate", challenge) end
  return 401
end

-- A leaky bucket for each rate. The stick table holds when it will be empty, in microseconds modulo 2^32.
local CLOCK = 1 << 32
local CLOCK_SKEW = 1000000

function portico.check_limit(limit, request)
  local txn, time, dues = request.txn, core.now(), {}
  local now = time.sec * 1000000 + time.usec
  for i, rate in ipairs(limit.rates) do
    local due = txn.f:sc_get_gpt(i - 1, 0) or 0
    local backlog = (due - now) % CLOCK
    if due == 0 or backlog > (rate.burst + 1) * rate.interval + CLOCK_SKEW then backlog = 0 end
    if backlog > rate.burst * rate.interval then return limit.status end
    dues[i] = (now + backlog + rate.interval) % CLOCK
  end
  if limit.connections > 0 and (txn.f:sc_conn_cur(0) or 0) > limit.connections then return limit.connections_status end
  for i, due in ipairs(dues) do txn:set_var("txn.due" .. i, due) end
end
