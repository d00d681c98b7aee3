-- The actions that the front ends call, and the order of a rule's filters. Unless an action runs to
-- its end, its request is refused.

local routes = Map.new("routes.map", Map._beg)
local NONE = {}

-- As in RequestStep.java.
local CLOSE = 444

function portico.is_https(request)
  if request.https == nil then
    request.https = (request.txn.f:req_hdr("x-forwarded-proto", -1) or ""):lower() == "https"
  end
  return request.https
end

-- Why the front end's rules would turn the request away, if so. The fields are those of RouteValue.
local function refuses(route, request, is_challenge)
  local backend, plain_http, list = route:match("^policy|([^|]*)|[^|]*|([^|]*)|([^|]*)")
  if not backend then return route:find("^plain|closed|") and "closed" end
  local open_to_all = is_challenge and route:find("|challenge|", 1, true)
  return backend == "closed" and "closed"
    or plain_http ~= "SERVE" and not is_challenge and not portico.is_https(request) and "scheme"
    or list ~= "-" and not open_to_all and not portico.is_in(list, request) and "address"
end

-- Returns the value that holds the route's protections, if it has any, and its rule and set of rules.
local function resolve(route, request, path)
  local rules = portico.rules_of(route)
  if not rules then return route end
  if rules.folded and path:find("%u") then
    local lower = portico.rules_of(routes:lookup(rules.folded .. path:lower() .. "?") or "")
    rules = lower and lower.folded and lower or rules
  end
  local rule = portico.pick(rules, request, path)
  if not rule then return resolve(routes:lookup("!default"), request, path) end
  return rule.guard, rule, rules
end

-- Notes a rule that a backend could take the request to be for. Returns true if that refuses it outright.
local function consider(guard, rule, path, request)
  if guard and refuses(guard, request) then
    request.refusal = guard
  elseif rule and rule.refuses then
    request.rule = rule
  else
    local filters = rule and rule.filters
    if filters and filters.steps then request.refusing_step = request.refusing_step or portico.refusing_step(filters, request, path) end
    if filters and filters ~= request.filters then
      request.others = request.others or {}
      request.others[filters] = true
    end
    return false
  end
  return true
end

local function consider_readings(host, request)
  local sent = request.txn:get_var("txn.sent")
  local paths = portico.readings(sent)
  if not paths then error(414) end
  request.truncated = #sent > portico.LONGEST
  for _, path in ipairs(paths) do
    local route = routes:lookup(host .. path .. "?")
    if route and (not request.listener or portico.rules_of(route)) then
      local guard, rule = resolve(route, request, path)
      if consider(guard, rule, path, request) then return end
    end
  end
end

-- Ends the script's work, with an answer if there is a status.
local function finish(request, status, body)
  local txn, rule = request.txn, request.rule
  local backend = status and portico.choose_backend(rule, request) or portico.final_backend(rule, request)
  portico.add_changes((backend.filters or NONE).response, request)
  portico.add_changes((rule.filters or NONE).response, request)
  if status == CLOSE then
    return txn:set_var("txn.route", "plain|dropped|-")
  elseif status then
    portico.answer(request, status, body)
  else
    portico.forward(rule, backend, request)
    if #request.changes > 0 or request.changes.pages or request.changes.mirror then
      txn:set_var("txn.changes", "headers")
      txn:set_priv(request.changes)
    end
  end
  txn:set_var("txn.route", backend.route)
end

local function admit(request)
  local filters = request.rule.filters or NONE
  if filters.cors and portico.apply_cors(filters.cors, request) then return finish(request, 204) end
  for other in pairs(request.others or NONE) do
    local status = other.certificate and portico.check_certificate(other.certificate, request)
      or portico.check_denied(other, request) or portico.check_authentication(other, request)
    if status then return finish(request, status) end
  end
  local status = portico.check_authentication(request.filters, request)
  if status or filters == NONE then return finish(request, status) end
  return finish(request, portico.own_answer(request.rule, request))
end

-- What comes before the front end's own protections. Returns the status and body of an answer.
local function answer_early(filters, request, why)
  if filters.pages and next(filters.pages.statuses) then portico.prepare_pages(filters.pages, request) end
  local status, body
  if filters.certificate then
    if why == "scheme" then return end
    status = portico.check_certificate(filters.certificate, request)
  end
  if not status and filters.steps then status, body = portico.apply_steps(filters, request) end
  if not status and filters.steps and request.path:find("%", 1, true) then
    status = portico.refusing_step(filters, request, portico.decoded(request.path))
  end
  if filters.eager_cors and portico.apply_eager_cors(filters.eager_cors, request) and not status then return 204 end
  if not status and why == "address" and (request.changes.pages or NONE)[403] then return 403 end
  return status, body
end

local function binds(limit, request) return limit and not (limit.exempt and portico.is_in(limit.exempt, request)) end

-- A request is counted once, so one that could be for routes with different limits is refused.
local function limit_of(request)
  local limit = binds(request.filters.limit, request) and request.filters.limit
  for other in pairs(request.others or NONE) do
    if binds(other.limit, request) then
      if limit and limit.scope ~= other.limit.scope then error(400) end
      limit = other.limit
    end
  end
  return limit
end

local function route(request)
  local txn = request.txn
  local guard, rule, rules = resolve(txn:get_var("txn.route"), request, request.path)
  local filters = rule and rule.filters or NONE
  local why = guard and refuses(guard, request, txn:get_var("txn.challenge_path"))
  request.rule, request.filters = rule, filters
  local status, body = answer_early(filters, request, why)
  if status then return finish(request, status, body) end
  if why then return txn:set_var("txn.route", guard) end

  local host = txn:get_var("txn.reread")
  if host then consider_readings(host, request) end
  if rule and rule.ignores_case and rules.cased and not request.refusal then
    local other = portico.pick(rules, request, request.path, true)
    consider(other.guard, other, request.path, request)
  end
  if request.refusal then return txn:set_var("txn.route", request.refusal) end
  if not request.rule then
    if not (request.others or request.refusing_step) then return txn:set_var("txn.route", guard) end
    request.rule = { backends = { { route = guard } } }
  end

  status = request.refusing_step or portico.check_denied(filters, request)
  if status then return finish(request, status) end
  request.limit = limit_of(request)
  if not request.limit then return admit(request) end
  -- Only the front end can write to a stick table, so the script goes on in two further actions.
  txn:set_var("txn.limit", request.limit.scope .. portico.variable("client_ip_address", request))
  txn:set_priv(request)
end

-- An error that is a number is the status to answer with.
local function run(step, request)
  local done, failure = pcall(step, request)
  if not done then
    request.txn:set_var("txn.route", "policy|closed|-|SERVE|-")
    if math.type(failure) ~= "integer" then error(failure) end
    request.changes = {}
    portico.answer(request, failure)
  end
end

core.register_action("route", { "http-req" }, function(txn, client)
  run(route, { txn = txn, client = client, bytes = 0, path = txn:get_var("txn.path"), changes = {},
    listener = txn:get_var("sess.listener") })
  txn:set_var("txn.reread", "")
end, 1)

core.register_action("count", { "http-req" }, function(txn)
  local request = txn:get_priv()
  request.txn, request.excess = txn, 503
  request.excess = portico.check_limit(request.limit, request)
end)

core.register_action("admit", { "http-req" }, function(txn)
  local request = txn:get_priv()
  request.txn = txn
  run(request.excess and function() finish(request, request.excess) end or admit, request)
end)

-- A new process holds its clients until it has been given the changes since its files were written.
-- A replaced one hands them on; see SuccessorRelay.java.
local function is_replaced(txn)
  while not txn:get_var("proc.serving") do core.msleep(2) end
  return txn:get_var("proc.serving") == 0
end

core.register_action("handover", { "http-req" }, function(txn)
  if is_replaced(txn) then
    txn:set_var("txn.route", "plain|successor|-")
    return act.STOP
  end
end)

core.register_action("await_serving", { "http-req" }, function(txn) is_replaced(txn) end)

-- A host that has a route for "/" keeps its connections from broader ones.
core.register_action("stream", { "tcp-req" }, function(txn, listener)
  if is_replaced(txn) then return txn:set_var("txn.route", "plain|successor-main-" .. listener .. "|-") end
  local name = txn:get_var("txn.host")
  local hosts = {}
  if name and name:find("^[-a-z0-9_~.]+$") then hosts = { name, (name:gsub("^[^.]+%.", "*.")) } end
  if not txn:get_var("txn.pinned") then hosts[#hosts + 1] = "*" end
  for _, host in ipairs(hosts) do
    local entry = routes:lookup(host .. "@" .. listener .. "?")
    if entry then
      local rule, request = portico.rules_of(entry)[1], { txn = txn }
      local refused = (rule.guard and refuses(rule.guard, request)) or portico.check_denied(rule.filters or NONE, request)
      return txn:set_var("txn.route", refused and "plain|closed|-" or portico.choose_backend(rule, request).route)
    end
    if routes:lookup(host .. "/") then return end
  end
end, 1)
