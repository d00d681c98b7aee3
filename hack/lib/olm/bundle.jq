# From the objects of kubernetes/ to the contents of the bundle's files.

def of($kind): .[] | select(.kind == $kind);
def title: gsub("(?<a>[a-z0-9])(?<b>[A-Z])"; "\(.a) \(.b)") | (.[:1] | ascii_upcase) + .[1:];

# The roles of one kind that are bound to a service account, as {account, role}.
def grants($kind): . as $all | of($kind + "Binding") as $binding
  | ($binding.subjects[] | select(.kind == "ServiceAccount").name) as $account
  | {$account, role: ($all | of($kind) | select(.metadata.name == $binding.roleRef.name))};

def permissions($kind): [grants($kind)] | group_by(.account)
  | map({serviceAccountName: .[0].account, rules: map(.role.rules[])});

def descriptors($special): .properties // {} | to_entries | map(
  {path: .key, displayName: (.key | title), description: .value.description}
  + ($special[.key] // {string: "text", integer: "number", boolean: "booleanSwitch"}[.value.type // ""]
    | if . == null then {} elif startswith("urn:") then {"x-descriptors": [.]}
      else {"x-descriptors": ["urn:alm:descriptor:com.tectonic.ui:" + .]} end));

# OLM lists a package, in its console too, only if the catalog repeats this much of the CSV.
def listing: {type: "olm.csv.metadata", value: (
  (.spec | {description, displayName, installModes, keywords, maturity, minKubeVersion, provider})
  + {annotations: .metadata.annotations, crdDescriptions: {
      owned: (.spec.customresourcedefinitions.owned | map({name, kind, version, displayName, description}))}})};

def owned: .spec.versions[0] as $served | $served.schema.openAPIV3Schema as $schema | {
  name: .metadata.name,
  kind: .spec.names.kind,
  version: $served.name,
  displayName: .spec.names.kind,
  description: $schema.description,
  specDescriptors: ($schema.properties.spec | descriptors({resources: "resourceRequirements"})),
  statusDescriptors: ($schema.properties.status | descriptors({conditions: "urn:alm:descriptor:io.kubernetes.conditions"})
    | map(if .path == "conditions" then . else del(.["x-descriptors"]) end))
};

"portico.v\($version)" as $name
| [of("CustomResourceDefinition") | owned] as $owned
| (of("Deployment").spec.template.spec.containers[0].image) as $image
| [grants("Role", "ClusterRole").role] as $granted
| ($base[0] * {
    metadata: {$name, annotations: {
      containerImage: $image,
      "alm-examples": ($examples | map(select(.apiVersion | startswith("portico.dev/"))) | unique_by(.kind) | tojson),
      "operatorframework.io/suggested-namespace": of("Namespace").metadata.name,
      "operatorframework.io/suggested-namespace-template": (of("Namespace") | tojson)
    }},
    spec: {
      $version,
      icon: [{base64data: $icon, mediatype: "image/svg+xml"}],
      customresourcedefinitions: {$owned},
      relatedImages: [{name: "portico", $image}],
      install: {strategy: "deployment", spec: {
        deployments: [of("Deployment") | {name: .metadata.name, "label": .metadata.labels, spec}],
        permissions: permissions("Role"),
        clusterPermissions: permissions("ClusterRole")
      }}
    }
  }) as $csv
# What the install strategy has no place for goes beside it. OLM chooses the namespace, and takes no admission policy or FlowSchema.
| [.[] | select(.kind | IN("Namespace", "CustomResourceDefinition", "Deployment", "ServiceAccount", "RoleBinding", "ClusterRoleBinding", "FlowSchema") | not)
    | select(.apiVersion != "admissionregistration.k8s.io/v1")
    | select(IN($granted[]) | not) | del(.metadata.namespace)] as $others
| {
    manifests: ({"portico.clusterserviceversion": $csv}
      + ($others | map({key: "\(.metadata.name).\(.kind | ascii_downcase)", value: .}) | from_entries)),
    annotations: ({
      "mediatype.v1": "registry+v1", "manifests.v1": "manifests/", "metadata.v1": "metadata/",
      "package.v1": "portico", "channels.v1": "alpha", "channel.default.v1": "alpha"
    } | to_entries | map(.key |= "operators.operatorframework.io.bundle." + .)),
    catalog: [
      {schema: "olm.package", name: "portico", defaultChannel: "alpha", icon: $csv.spec.icon[0]},
      # Every earlier release may upgrade straight to this one.
      {schema: "olm.channel", package: "portico", name: "alpha", entries: [{$name, skipRange: "<\($version)"}]},
      {
        schema: "olm.bundle", package: "portico", $name, image: $bundleImage,
        properties: ([{type: "olm.package", value: {packageName: "portico", $version}}]
          + ($owned | map({type: "olm.gvk", value: {group: "portico.dev", kind, version}}))
          + [$csv | listing]),
        relatedImages: ($csv.spec.relatedImages + [{name: "bundle", image: $bundleImage}])
      }
    ]
  }
