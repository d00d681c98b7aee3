# From the CRDs to docs/api.md.

def cell: gsub("\n"; " ") | gsub("\\|"; "\\|");
def code: "`\(.)`";
def kind:
  if .enum then .enum | map(code) | join(", ")
  elif .type == "array" then "list of \(.items | kind)"
  elif .additionalProperties then "map"
  else .type // "integer or string" end;

# Conditions and Kubernetes's own types are described by Kubernetes.
def rows($path): (.items // .) as $object | $object.properties // {} | to_entries[]
  | "\($path).\(.key)" as $field
  | "| \($field | code) | \(.value | kind) | \(
      if .value | has("default") then .value.default | tojson | code
      elif .key | IN($object.required[]?) then "required" else "" end) | \(.value.description // "" | cell) |",
    (select(.key | IN("conditions", "resources", "affinity", "tolerations", "selector", "nodeSelector") | not).value
      | rows($field + if .type == "array" then "[]" else "" end));

def table($root): "", "| Field | Type | Default | Meaning |", "|---|---|---|---|", (.properties[$root] | rows($root));

"# API reference", "",
"The kinds of `portico.dev/v1alpha1`. `make generate` writes this page from the CRDs.",
(.[] | .spec.versions[0].schema.openAPIV3Schema as $schema
  | "", "## \(.spec.names.kind)", "",
    "\($schema.description) Scope: \(.spec.scope | ascii_downcase).",
    ($schema | table("spec"), table("status")))
