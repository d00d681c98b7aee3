# From the bundle's manifests to the objects that OLM makes of them in $namespace.

def rights($kind; $scope): "olm-\(.serviceAccountName)" as $name
  | {apiVersion: "rbac.authorization.k8s.io/v1", metadata: ({$name} + $scope)} as $common
  | $common + {$kind, rules},
    $common + {
      kind: ($kind + "Binding"),
      roleRef: {apiGroup: "rbac.authorization.k8s.io", $kind, $name},
      subjects: [{kind: "ServiceAccount", name: .serviceAccountName, $namespace}]
    };

def strategy:
  (.permissions + .clusterPermissions | map(.serviceAccountName) | unique[]
    | {apiVersion: "v1", kind: "ServiceAccount", metadata: {name: ., $namespace}}),
  (.permissions[] | rights("Role"; {$namespace})),
  (.clusterPermissions[] | rights("ClusterRole"; {})),
  (.deployments[] | {apiVersion: "apps/v1", kind: "Deployment", metadata: {name, $namespace, labels: .["label"]}, spec}
    | .spec.template.spec.containers[].env += [{name: "PORTICO_API_SERVER", value: $server}]);

(.[] | select(.kind == "ClusterServiceVersion")) as $csv
| {apiVersion: "v1", kind: "List", items: [
    ($csv.metadata.annotations["operatorframework.io/suggested-namespace-template"] | fromjson | .metadata.name = $namespace),
    (.[] | select(. != $csv) | if .kind | IN("ClusterRole", "CustomResourceDefinition") then . else .metadata += {$namespace} end),
    ($csv.spec.install.spec | strategy)
  ]}
