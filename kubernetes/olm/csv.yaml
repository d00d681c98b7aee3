# What `make bundle` cannot derive from the CRDs and the kustomize install.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: portico
  annotations:
    capabilities: Seamless Upgrades
    categories: Networking
    description: Gets traffic into a cluster, and says why when it does not arrive.
    operators.operatorframework.io/internal-objects: '["loadbalancers.portico.dev","routetables.portico.dev"]'
spec:
  displayName: Portico
  description: |
    Portico gets traffic into a cluster, and says why when it does not arrive. Each part works
    alone, and does nothing until you create its resource.

    | Resource | What it does |
    |---|---|
    | LoadBalancerClass | Turns Ingresses into load balancers: HAProxy anywhere, or Google Cloud's through Config Connector |
    | NodeAgent | Puts Service addresses into iptables, beside kube-proxy or in its place |
    | AddressPool | Gives LoadBalancer Services addresses without a cloud, and limits external IPs |
    | APIServiceMonitor | Keeps conditions on APIServices that name the cause of a failure |

    ### Before you install

    Give Portico a namespace of its own, because its HAProxy pods can read every Secret there. The
    node agent needs that namespace labelled `pod-security.kubernetes.io/enforce=privileged`.

    ### Before you uninstall

    OLM removes the accounts that Portico needs to release its finalizers and to take its rules off
    the nodes. So first delete Portico's Ingresses or move them to another class, release the Services
    that have addresses from a pool, and give its other Services back to kube-proxy. Then delete these
    four kinds of resource, and wait until they and `loadbalancers.portico.dev` are gone.
  keywords: [ingress, load balancer, haproxy, kube-proxy, iptables, apiservice]
  maturity: alpha
  minKubeVersion: 1.31.0
  provider:
    name: Portico
  # In the other modes OLM would give the HAProxy pods the Secrets of other namespaces.
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: SingleNamespace, supported: false}
    - {type: MultiNamespace, supported: false}
    - {type: AllNamespaces, supported: false}
