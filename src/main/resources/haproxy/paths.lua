-- Paths that servers read in different ways. RequestPath.java is the reference for this script.

-- What the scripts share. This one is loaded first.
portico = {}

-- Bounds the work for one request: the bytes in all distinct segmentations of its path.
local BUDGET = 64 * 1024

-- No rule is longer than 1,024 characters, and decoding leaves at least a third.
local LONGEST = 3 * 1026
portico.LONGEST = LONGEST

local MARK = "[!$&'()+,;=:@]"

local function resolve_dots(path, empty_counts)
  if not (path:find("/.", 1, true) or path:find("/%2", 1, true)) then return path end
  local kept, ends_in_dots = {}, false
  for segment in path:gmatch("/([^/]*)") do
    local dots = #segment <= 6 and segment:gsub("%%2[eE]", ".")
    ends_in_dots = dots == "." or dots == ".."
    if not ends_in_dots then
      kept[#kept + 1] = segment
    elseif dots == ".." then
      while not empty_counts and kept[#kept] == "" do table.remove(kept) end
      table.remove(kept)
    end
  end
  if ends_in_dots then kept[#kept + 1] = "" end
  return "/" .. table.concat(kept, "/")
end

-- Looking for a plain hint first is much faster than a pattern that finds nothing.
local function replace(path, hint, pattern, replacement)
  return path:find(hint, 1, true) and path:gsub(pattern, replacement) or path
end

local function merge_slashes(path) return replace(path, "//", "//+", "/") end
local function drop_parameters(path) return replace(path, ";", ";[^/]*", "") end
local function at_escaped_slashes(path) return replace(path, "%2", "%%2[fF]", "/") end
local function at_backslashes(path) return replace(replace(path, "\\", "\\", "/"), "%5", "%%5[cC]", "/") end
local function at_both(path) return at_backslashes(at_escaped_slashes(path)) end

local function unescape(path, characters, otherwise)
  return replace(path, "%", "%%(%x%x)", function(digits)
    local character = string.char(tonumber(digits, 16))
    return character:find(characters) and character or "%" .. otherwise(digits)
  end)
end

local function normalize_escapes(path) return unescape(path, "[-%w._~]", string.upper) end

local function escape(path, characters)
  return (path:gsub(characters, function(character) return ("%%%02X"):format(character:byte()) end))
end

-- Returns a list, and a function that adds what is new to it.
local function ordered_set()
  local list, seen = { bytes = 0 }, {}
  return list, function(...)
    for _, item in ipairs({ ... }) do
      if not seen[item] then
        seen[item], list[#list + 1], list.bytes = true, item, list.bytes + #item
      end
    end
  end
end

-- Returns nothing past the budget.
local function segmentations(sent)
  local spellings, add_spelling = ordered_set()
  add_spelling(sent, normalize_escapes(sent), normalize_escapes(resolve_dots(sent)))
  local paths, add = ordered_set()
  for _, path in ipairs(spellings) do
    local bare = drop_parameters(path)
    add(path, bare)
    for _, split in ipairs({ at_escaped_slashes, at_backslashes, at_both }) do
      add(split(path), drop_parameters(split(path)), split(bare))
      if paths.bytes > BUDGET then return end
    end
  end
  return paths
end

local function readings(paths)
  local forms, add_form = ordered_set()
  for _, path in ipairs(paths) do
    for _, form in ipairs({ path, merge_slashes(path), merge_slashes(resolve_dots(path)),
      merge_slashes(resolve_dots(path, true)) }) do
      add_form(form:sub(1, LONGEST))
    end
  end
  local all, add = ordered_set()
  for _, form in ipairs(forms) do
    local bare = escape(unescape(form, MARK, tostring), "[^-%w_.~!$&'()+,;=:@/%%]")
    add(form, bare, escape(bare, MARK))
  end
  return all
end

-- Returns nothing past the budget.
function portico.readings(sent)
  local paths = segmentations(sent)
  return paths and readings(paths)
end

-- As a server reads it that decodes the whole path first.
function portico.decoded(path) return merge_slashes(resolve_dots(unescape(path, ".", tostring))) end

core.register_converters("resolve_dots", function(path) return resolve_dots(path) end)
