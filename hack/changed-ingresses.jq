# Lists the Ingresses that an upgrade from the first release would serve differently, and why.
# It compares the new executable's plan with the RouteTables that the running operator has written:
#
#   kubectl get ingresses,ingressclasses,loadbalancerclasses,services -A -o json >objects.json
#   kubectl get routetables -A -o json >tables.json
#   portico plan -f objects.json -o json |
#     jq -r --slurpfile objects objects.json --slurpfile tables tables.json -f changed-ingresses.jq

def key: "\(.metadata.namespace)/\(.metadata.name)";
def challenge: .path + "/" | startswith("/.well-known/acme-challenge/");

def new_problems($plan):
  . as $table
  | ["Ingress \(key)", "Service \(.metadata.namespace)/\(.spec.routes[]?.backend.service // empty)"] as $subjects
  | $plan.problems[]
  | select(.object | IN($subjects[]))
  | . as $problem
  | select(
      if .reason == "InvalidAnnotation" then .field | test("https-redirect|allow-http")
      else
        (.reason | IN("ProtectionNotEnforced", "HostClosed", "PlainHttpRefused", "UnsupportedAnnotation", "UnsupportedMatch", "InvalidPath"))
        and all($table.status.problems[]?;
          .reason != $problem.reason or (.message | startswith("\($problem.object), \($problem.field):") | not))
      end)
  | "\(.reason): \(.object), \(.field)";

# A value that turns a protection off, or a rule for ACME challenges, no longer closes a route.
def reopened($plan):
  key as $name
  | .spec.routes[]?
  | select(.unavailable == "ProtectionNotEnforced")
  | . as $rule
  | select(any($plan.loadBalancers[].routes[];
      (.backend or .status) and [.ingress, .host, .match, .path] == [$name, $rule.host, $rule.match, $rule.path]))
  | "NowServed: \(.host)\(.path)";

# The first release passed over most of ingress-nginx's annotations.
def leftovers($plan):
  key as $name
  | [$plan.problems[] | select(.object == "Ingress \($name)" and (.reason | IN("MetOtherwise", "IgnoredByIngressNginx", "NoEffect", "ProtectionWaived"))) | .field] as $idle
  | $objects[0].items[]
  | select(.kind == "Ingress" and key == $name)
  | .metadata.annotations // {}
  | keys[]
  | select(startswith("nginx.ingress.kubernetes.io/") and (test("snippet|modsecurity|owasp") | not))
  | select("metadata.annotations[\(.)]" | IN($idle[]) | not)
  | "NowActs: \(.)";

def redirected:
  select((.spec.options.plainHttp == "Redirect" and any(.spec.certificates[]?; .missing))
    or any(.status.problems[]?; .message | contains("there is no certificate, so HTTP is served")))
  | "NowRedirected: it has no certificate yet";

def redirected_by_another_controller($plan):
  key as $name
  | select(.spec.options.plainHttp != "Redirect")
  | select(any($plan.loadBalancers[].routes[]; .ingress == $name and .plainHttp == "Redirect"))
  | "NowRedirected: an annotation asks for it";

def open_challenges:
  select(.spec.options.sourceRanges | length > 0)
  | .spec.routes[]?
  | select(challenge)
  | "ChallengeNowOpen: \(.host)\(.path)";

# A host without a served rule, whose requests went to a wildcard or the catch-all.
def no_fall_through:
  key as $name
  | .spec.placement.loadBalancer as $balancer
  | [$tables[0].items[] | select(.spec.placement.loadBalancer == $balancer) | .spec.routes[]?.host] as $routed
  | [.status.claims[]?.hosts[], ($objects[0].items[] | select(.kind == "Ingress" and key == $name) | .spec.rules[]? | select(.http) | .host // empty)]
  | (unique - $routed)[]
  | select(IN("*", sub("^[^.]*"; "*"); $routed[]))
  | "NoFallThrough: \(.)";

# A wildcard or catch-all that gets the requests of a domain which is pinned to other namespaces.
def pinned_elsewhere:
  .metadata.namespace as $namespace
  | .spec.placement.loadBalancerClass as $class
  | [.spec.routes[]?.host] as $hosts
  | $objects[0].items[]
  | select(.kind == "LoadBalancerClass" and .metadata.name == $class)
  | .spec.domains[]?
  | select(any(.namespaces[]?; . == $namespace) | not)
  | .domain
  | select(IN("*", sub("^[^.]*"; "*"); $hosts[]))
  | "PinnedElsewhere: \(.)";

. as $plan
| $tables[0].items[]
| "\(key)\t\(new_problems($plan), reopened($plan), leftovers($plan), redirected, redirected_by_another_controller($plan), open_challenges, no_fall_through, pinned_elsewhere)"
