-- The actions that the front ends call. Unless one runs to its end, its request is refused.

local routes = Map.new("routes.map", Map._beg)
local ranges = Map.new("ranges.map", Map._beg)

function portico.is_https(request)
  if request.https == nil then
    request.https = (request.txn.f:req_hdr("x-forwarded-proto", -1) or ""):lower() == "https"
  end
  return request.https
end

-- Whether the front end's rules would turn the request away. The fields are those of RouteValue.
local function refuses(route, request, is_challenge)
  local backend, plain_http, list = route:match("^policy|([^|]*)|[^|]*|([^|]*)|([^|]*)")
  if not backend then return route:find("^plain|closed|") end
  local address = request.txn:get_var("txn.address") or ""
  local open_to_all = is_challenge and route:find("|challenge|", 1, true)
  return backend == "closed"
    or (plain_http ~= "SERVE" and not is_challenge and not portico.is_https(request))
    or (list ~= "-" and not open_to_all and not ranges:lookup(("%s/%d/%s"):format(list, #address, address)))
end

-- Returns the value that holds the route's protections, if it has any, and its rule, if it is one.
local function resolve(route, request, path)
  local rules = portico.rules_of(route)
  if not rules then return route end
  local rule = portico.pick(rules, request, path)
  if not rule then return resolve(routes:lookup("!default"), request, path) end
  return rule.guard, rule
end

-- The first route that refuses the request under another reading of its path.
local function refusing_reading(host, request)
  local sent = request.txn:get_var("txn.sent")
  local paths = portico.readings(sent)
  if not paths then error(414) end
  request.truncated = #sent > portico.LONGEST
  for _, path in ipairs(paths) do
    local route = routes:lookup(host .. path .. "?")
    if route and (not request.listener or portico.rules_of(route)) then
      local guard, rule = resolve(route, request, path)
      if guard and refuses(guard, request) then return guard end
      if rule and rule.refuses then return nil, rule end
    end
  end
end

local function route(request)
  local txn = request.txn
  local entry = txn:get_var("txn.route")
  local guard, rule = resolve(entry, request, request.path)
  local is_challenge = guard and txn:get_var("txn.challenge_path")
  local refusal = guard and refuses(guard, request, is_challenge) and guard
  local host = txn:get_var("txn.reread")
  if host and not refusal then
    local refusing_rule
    refusal, refusing_rule = refusing_reading(host, request)
    rule = refusing_rule or rule
  end
  if refusal then
    txn:set_var("txn.route", refusal)
  elseif rule then
    portico.serve(rule, request)
  else
    txn:set_var("txn.route", guard)
  end
end

-- An error that is a number is the status to answer with.
core.register_action("route", { "http-req" }, function(txn, client)
  local request = { txn = txn, client = client, bytes = 0, path = txn:get_var("txn.path"),
    listener = txn:get_var("sess.listener") }
  local done, failure = pcall(route, request)
  if not done then
    txn:set_var("txn.route", "policy|closed|-|SERVE|-")
    if math.type(failure) ~= "integer" then error(failure) end
    portico.answer(request, failure, "", {})
  end
  txn:set_var("txn.reread", "")
end, 1)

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
      return txn:set_var("txn.route", portico.choose_backend(portico.rules_of(entry)[1], { txn = txn }).route)
    end
    if routes:lookup(host .. "/") then return end
  end
end, 1)
