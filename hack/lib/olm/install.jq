# From a ClusterServiceVersion to the objects that OLM makes of it in $namespace.

def rights($kind; $scope): "portico-\(.serviceAccountName)-\($kind | ascii_downcase)" as $name
  | {apiVersion: "rbac.authorization.k8s.io/v1", metadata: ({$name} + $scope)} as $common
  | $common + {$kind, rules},
    $common + {
      kind: ($kind + "Binding"),
      roleRef: {apiGroup: "rbac.authorization.k8s.io", $kind, $name},
      subjects: [{kind: "ServiceAccount", name: .serviceAccountName, $namespace}]
    };

(.metadata.annotations["operatorframework.io/suggested-namespace-template"] | fromjson | .metadata.name = $namespace),
(.spec.install.spec
  | (.permissions + .clusterPermissions | map(.serviceAccountName) | unique[]
      | {apiVersion: "v1", kind: "ServiceAccount", metadata: {name: ., $namespace}}),
    (.permissions[] | rights("Role"; {$namespace})),
    (.clusterPermissions[] | rights("ClusterRole"; {})),
    (.deployments[] | {apiVersion: "apps/v1", kind: "Deployment", metadata: {name, $namespace, labels: .["label"]}, spec}))
