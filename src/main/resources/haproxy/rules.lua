-- Reads rules from rules.map, and finds the first that a request meets. RuleEncoder.java writes
-- them, and Router.java is the reference. No text from a map is ever run as code.

local texts = Map.new("rules.map", Map._str)

-- As in Regex.java.
local LONGEST_VALUE = 8192

-- PCRE bounds one match. These bound all the matches for one request.
local MAX_STEPS = 20000
local MAX_BYTES = 256 * 1024
local MAX_SECONDS = 0.05

local CACHE_SIZE = 8192

local function unescape(text)
  return (text:gsub("%%(%x%x)", function(digits) return string.char(tonumber(digits, 16)) end))
end

-- An id is a hash of its text, so what is cached never goes stale. Two generations bound the cache,
-- in which a pattern counts as an entry too.
local recent, older, count = {}, {}, 0

local function cached(key, make)
  local value = recent[key]
  if value then return value end
  value = older[key] or make(key)
  count = count + 1
  if count > CACHE_SIZE then recent, older, count = {}, recent, 1 end
  recent[key] = value
  return value
end

-- A long text continues under further keys, and each part but the last ends in a plus sign.
local function text_of(id)
  local parts = {}
  repeat
    local part = assert(texts:lookup(id .. #parts), "a rule is missing")
    local more = part:sub(-1) == "+"
    parts[#parts + 1] = more and part:sub(1, -2) or part
  until not more
  return table.concat(parts)
end

portico.text_of = text_of

-- Returns a function from an id to a table, which each directive of its text fills in.
function portico.reader(directives)
  local function read(id)
    local result = {}
    for directive in text_of(id):gmatch("[^|]+") do
      local words = {}
      for word in (directive .. ","):gmatch("([^,]*),") do words[#words + 1] = unescape(word) end
      directives[words[1]](result, table.unpack(words, 2))
    end
    return result
  end
  return function(id) return cached(id, read) end
end

-- The scripts that are loaded later each add theirs.
portico.filter_directives = {}
local read_filters = portico.reader(portico.filter_directives)

function portico.append(owner, name, item)
  owner[name] = owner[name] or {}
  table.insert(owner[name], item)
end

-- HAProxy reports PCRE's giving up as no match, which would skip a protected rule. The empty
-- alternative always matches, so a failure can only mean that, and the slash tells the two apart.
local function compile(pattern)
  count = count + 1
  local ok, regex = Regex.new(("(*LIMIT_MATCH=%d)^(?s:/(?:%s)\\z|)"):format(MAX_STEPS, pattern), true)
  return ok and regex or false
end

portico.compile = compile

-- os.clock counts the time of all threads.
local threads
local function max_seconds()
  threads = threads or core.get_info().Nbthread
  return MAX_SECONDS * threads
end

-- Returns the match and its group, or nothing. Ends the request if that costs too much.
function portico.match(request, regex, value)
  request.bytes = request.bytes + #value + 16
  if request.bytes > 1024 then
    request.began = request.began or os.clock()
    if request.bytes > MAX_BYTES or os.clock() - request.began > max_seconds() then error(414) end
  end
  if not regex then error(503) end
  if #value > LONGEST_VALUE then error(414) end
  local finished, groups = regex:match("/" .. value)
  if not finished then error(414) end
  return groups[1] ~= "" and groups or nil
end

local function decode(text) return unescape(text:gsub("%+", " ")) end

-- One pattern for both ends would take quadratic time on a long run of spaces.
function portico.trim(text)
  local from = text:find("%S")
  return from and text:match("^.*%S", from) or ""
end

local function first_of_each(into, text, pair_pattern, clean)
  for pair in text:gmatch(pair_pattern) do
    local name, value = pair:match("^([^=]*)=?(.*)")
    name = clean(name)
    into[name] = into[name] or { [0] = value, clean = clean }
  end
end

local function value_in(pairs_by_name, name)
  local found = pairs_by_name[name]
  return found and found.clean(found[0])
end

-- The lines of a header, counted from 0.
function portico.lines(request, name)
  request.headers = request.headers or request.txn.http:req_get_headers()
  return request.headers[name]
end

-- Each returns the first value of that name, or nothing.
portico.fetch = {}

function portico.fetch.header(request, name)
  local lines = portico.lines(request, name)
  return lines and lines[0]
end

function portico.fetch.query(request, name)
  if not request.parameters then
    request.parameters = {}
    first_of_each(request.parameters, request.txn.sf:query(), "[^&]+", decode)
  end
  return value_in(request.parameters, name)
end

function portico.fetch.cookie(request, name)
  if not request.cookies then
    request.cookies = {}
    local lines = portico.lines(request, "cookie")
    for i = 0, lines and #lines or -1 do first_of_each(request.cookies, lines[i], "[^;]+", portico.trim) end
  end
  return value_in(request.cookies, name)
end

local function accepts(request, condition, value)
  if not value then return false end
  if condition.regex ~= nil then return portico.match(request, condition.regex, value) end
  return not condition.value or condition.value == value
end

local function is_met(request, condition)
  if condition.part == "method" then return request.txn.f:method() == condition.name end
  if condition.part ~= "header" then
    return accepts(request, condition, portico.fetch[condition.part](request, condition.name))
  end
  -- Reading one line costs far less than reading all headers, and mostly decides.
  local last = request.txn.f:req_fhdr(condition.name, -1)
  if not last then return false end
  if condition.regex == nil and accepts(request, condition, last) then return true end
  local lines = portico.lines(request, condition.name)
  for i = 0, lines and #lines or -1 do
    if accepts(request, condition, lines[i]) then return true end
  end
  return false
end

local function set_of(...)
  local set = {}
  for _, item in ipairs({ ... }) do set[item] = true end
  return set
end

local read_rule = portico.reader({
  listeners = function(rule, ...) rule.listeners = set_of(...) end,
  anywhere = function(rule) rule.anywhere = true end,
  pattern = function(rule, pattern) rule.regex, rule.ignores_case = compile(pattern), pattern:find("^%(%?i%)") end,
  begins = function(rule, key) rule.begins = key end,
  -- HAProxy drops every group after one that took no part, so each has a pattern of its own.
  group = function(rule, number, pattern)
    rule.groups = rule.groups or {}
    rule.groups[number] = compile(pattern)
  end,
  condition = function(rule, part, name, operator, operand)
    local condition = { part = part, name = name }
    if operator == "=" then condition.value = operand end
    if operator == "~" then condition.regex = compile(operand) end
    portico.append(rule, "conditions", condition)
  end,
  matched = function(rule, kind, stem) rule.kind, rule.stem = kind, stem end,
  guard = function(rule, route) rule.guard = route end,
  refuses = function(rule) rule.refuses = true end,
  filters = function(rule, id) rule.filters = read_filters(id) end,
  to = function(rule, weight, route, filters)
    rule.total = (rule.total or 0) + tonumber(weight)
    portico.append(rule, "backends",
      { below = rule.total, route = route, filters = filters and read_filters(filters) })
  end,
  canary = function(rule, route, filters) rule.canary = { route = route, filters = filters and read_filters(filters) } end,
  standby = function(rule, route) rule.standby = { route = route } end,
})

local read_set = portico.reader({
  -- The host's keys are in lower case, so a rule that minds case checks its own.
  folded = function(set, host) set.folded = host end,
  rule = function(set, id)
    set[#set + 1] = read_rule(id)
    set.cased = set.cased or set[#set].begins
  end,
})

local function listens(rule, request)
  if not rule.listeners then return rule.anywhere or not request.listener end
  return rule.listeners[request.listener or request.txn:get_var("sess.scheme")]
end

local function takes(rule, request, path, in_any_case)
  if not listens(rule, request) then return false end
  if rule.begins and not in_any_case and (path .. "?"):sub(1, #rule.begins) ~= rule.begins then return false end
  if rule.regex ~= nil then
    if request.truncated then error(414) end
    if not portico.match(request, rule.regex, path) then return false end
  end
  for i = 1, rule.conditions and #rule.conditions or 0 do
    if not is_met(request, rule.conditions[i]) then return false end
  end
  return true
end

-- The rules that a value of routes.map names. Nothing for one that holds its whole answer.
function portico.rules_of(route)
  local id = route:match("^rules%a*|closed|(%x+)")
  return id and read_set(id)
end

-- Nothing on a listener that none of the host's routes is on.
function portico.pick(rules, request, path, in_any_case)
  for i = 1, #rules do
    if takes(rules[i], request, path, in_any_case) then return rules[i] end
  end
end
