apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: '[{"apiVersion":"portico.dev/v1alpha1","kind":"APIServiceMonitor","metadata":{"name":"all"},"spec":{}},{"apiVersion":"portico.dev/v1alpha1","kind":"AddressPool","metadata":{"name":"default"},"spec":{"addresses":["192.0.2.200-192.0.2.250"],"announcement":{"mode":"Layer2"},"serveClassless":true}},{"apiVersion":"portico.dev/v1alpha1","kind":"LoadBalancer","metadata":{"name":"example"},"spec":{"haproxy":{},"loadBalancerClass":"example"}},{"apiVersion":"portico.dev/v1alpha1","kind":"LoadBalancerClass","metadata":{"name":"default"},"spec":{"haproxy":{}}},{"apiVersion":"portico.dev/v1alpha1","kind":"NodeAgent","metadata":{"name":"cluster"},"spec":{"mode":"Alongside"}},{"apiVersion":"portico.dev/v1alpha1","kind":"RouteTable","metadata":{"name":"example"},"spec":{"source":{"created":"2026-01-01T00:00:00Z","kind":"Ingress"}}}]'
    capabilities: Seamless Upgrades
    categories: Networking
    containerImage: localhost/portico:dev
    description: Gets traffic into a cluster, and says why when it does not arrive.
    operatorframework.io/suggested-namespace: portico-system
    operatorframework.io/suggested-namespace-template: '{"apiVersion":"v1","kind":"Namespace","metadata":{"labels":{"app.kubernetes.io/name":"portico","pod-security.kubernetes.io/enforce":"privileged"},"name":"portico-system"}}'
    operators.operatorframework.io/internal-objects: '["loadbalancers.portico.dev","routetables.portico.dev"]'
  name: portico.v0.1.0
spec:
  customresourcedefinitions:
    owned:
    - description: Addresses that LoadBalancer Services are given, and that Services
        may name as external IPs.
      displayName: AddressPool
      kind: AddressPool
      name: addresspools.portico.dev
      specDescriptors:
      - description: IPv4 and IPv6 addresses, CIDRs, and ranges written first-last.
          A CIDR includes its first and last address, unless those are the network
          and broadcast addresses of the nodes' subnet.
        displayName: Addresses
        path: addresses
      - description: Lets Services of the allowed namespaces name these addresses
          in spec.externalIPs.
        displayName: Allow External IPs
        path: allowExternalIPs
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Lets Services of different namespaces share an address, if they
          have the same sharing key.
        displayName: Allow Sharing Across Namespaces
        path: allowSharingAcrossNamespaces
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: The namespaces whose Services may use the pool. Empty allows
          all.
        displayName: Allowed Namespaces
        path: allowedNamespaces
      - description: How packets for the addresses reach a node.
        displayName: Announcement
        path: announcement
      - description: 'Automatic: any LoadBalancer Service may be given an address.
          OnRequest: only one that asks for this pool or for one of its addresses.'
        displayName: Assignment
        path: assignment
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Also serves LoadBalancer Services that have no loadBalancerClass.
          Leave it off where a cloud or another allocator serves those.
        displayName: Serve Classless
        path: serveClassless
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      statusDescriptors:
      - description: 'The addresses in force: the spec''s once it is accepted, and
          any that Services still use. Only these are served and announced.'
        displayName: Addresses
        path: addresses
      - description: Accepted and Ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: What the admission policy for external IPs reads. Absent unless
          some pool allows them.
        displayName: External IPs
        path: externalIPs
      - description: The IPv4 addresses, if there are any.
        displayName: Ipv4
        path: ipv4
      - description: The IPv6 addresses, if there are any.
        displayName: Ipv6
        path: ipv6
      - description: Who is served on the ports of external IPs and shared addresses.
          These Services keep them against later claims.
        displayName: Port Holders
        path: portHolders
      - description: Addresses that are being written to Services at this moment.
        displayName: Reservations
        path: reservations
      - description: An operator assigns nothing from the pool until it has seen Services
          up to this resource version.
        displayName: Service Revision
        path: serviceRevision
      - description: How many addresses Services use, in both families.
        displayName: Used
        path: used
      version: v1alpha1
    - description: Probes the backends of aggregated APIs, and keeps conditions on
        their APIServices that say what is wrong.
      displayName: APIServiceMonitor
      kind: APIServiceMonitor
      name: apiservicemonitors.portico.dev
      specDescriptors:
      - description: A Secret with tls.crt and tls.key to present to backends, so
          that they show their discovery document. Use an identity without rights,
          never the front-proxy key. It must not be in Portico's own namespace.
        displayName: Client Certificate
        path: clientCertificate
      - description: How long before a backend's certificate expires to warn of it.
          0 never warns.
        displayName: Expiry Warning Days
        path: expiryWarningDays
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: How many probes in a row, a second apart, must fail before an
          endpoint is failing.
        displayName: Failure Threshold
        path: failureThreshold
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: The time from the end of an endpoint's probe to its next.
        displayName: Interval Seconds
        path: intervalSeconds
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Also writes the Available condition, for a control plane that
          runs without the built-in controller. Portico leaves it alone wherever it
          has another writer.
        displayName: Manage Available
        path: manageAvailable
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Only the APIServices with these names, such as v1beta1.metrics.k8s.io.
        displayName: Names
        path: names
      - description: Only the APIServices with these labels.
        displayName: Selector
        path: selector
      - description: How many probes in a row must pass before a failing endpoint
          has recovered. They are a second apart, or a whole interval for an endpoint
          that keeps relapsing.
        displayName: Success Threshold
        path: successThreshold
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: How long a probe may take. The API server allows its own 5 s.
        displayName: Timeout Seconds
        path: timeoutSeconds
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      statusDescriptors:
      - description: Accepted, APIsHealthy, Ready, and with manageAvailable also AvailableManaged.
          Ready is about the monitor, not about the APIs.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: The APIServices whose certificate is valid, but expires soon.
        displayName: Expiring Soon
        path: expiringSoon
      - description: The first 100 failing APIServices, by name.
        displayName: Failing
        path: failing
      - description: How many of them are failing.
        displayName: Failing Count
        path: failingCount
      - description: The selected APIServices that are probed with another monitor's
          settings, and that monitor.
        displayName: Governed Elsewhere
        path: governedElsewhere
      - description: How many APIServices the monitor selects.
        displayName: Monitored Count
        path: monitoredCount
      - description: The entries of spec.names that name no remote APIService.
        displayName: Unmatched Names
        path: unmatchedNames
      version: v1alpha1
    - description: The parameters of an IngressClass whose controller is portico.dev/ingress.
      displayName: LoadBalancerClass
      kind: LoadBalancerClass
      name: loadbalancerclasses.portico.dev
      specDescriptors:
      - description: Allows ExternalName Services as backends, which lets tenants
          aim the load balancer at any host that it can reach.
        displayName: Allow External Name
        path: allowExternalName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: The namespaces whose Ingresses may use the class. Empty allows
          all.
        displayName: Allowed Namespaces
        path: allowedNamespaces
      - description: The namespaces that may serve rules without a host. Empty allows
          all.
        displayName: Catch All Namespaces
        path: catchAllNamespaces
      - description: Gets the requests that nothing else matches. Without it they
          get 404.
        displayName: Default Backend
        path: defaultBackend
      - description: Settings for the Ingresses that have no annotation of their own
          for them.
        displayName: Defaults
        path: defaults
      - description: Domains that only some namespaces may serve. The longest match
          decides.
        displayName: Domains
        path: domains
      - description: Names of other controllers' IngressClasses. Their Ingresses are
          served on this class's address too, and nothing is written to them.
        displayName: Foreign Ingress Classes
        path: foreignIngressClasses
      - description: Serve with Google Cloud load balancers, through Config Connector.
        displayName: Gcp
        path: gcp
      - description: Groups that span namespaces. Any other group is private to its
          namespace.
        displayName: Groups
        path: groups
      - description: Serve with HAProxy pods in the operator's namespace.
        displayName: Haproxy
        path: haproxy
      - description: How ImplementationSpecific paths match. Prefix is the default
          for haproxy; Literal matches exactly, as GKE does, and is the default for
          gcp.
        displayName: Implementation Specific Paths
        path: implementationSpecificPaths
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Even as {}, gives the class ingress-nginx's defaults and path
          matching, and reads the common snippets. Its annotations are honoured in
          every class.
        displayName: Ingress Nginx
        path: ingressNginx
      - description: Lets several namespaces serve paths of one host.
        displayName: Share Hosts
        path: shareHosts
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: 'Class: one load balancer for all Ingresses, the default for
          haproxy. PerIngress: one for each Ingress or group, the default for gcp.'
        displayName: Sharing
        path: sharing
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Keys of access-control annotations that Portico cannot enforce,
          whose routes are served all the same.
        displayName: Waived Protections
        path: waivedProtections
      statusDescriptors:
      - description: Accepted, BackendsResolved, CertificatesValid, SettingsApplied
          and Ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      version: v1alpha1
    - description: One front end and its addresses. Only the operator writes it.
      displayName: LoadBalancer
      kind: LoadBalancer
      name: loadbalancers.portico.dev
      specDescriptors:
      - description: Whether ExternalName backends are served.
        displayName: Allow External Name
        path: allowExternalName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: The one RouteTable that it serves, as namespace/name.
        displayName: Dedicated To
        path: dedicatedTo
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Gets the requests that nothing else matches.
        displayName: Default Backend
        path: defaultBackend
      - description: The class's pinned domains, which no other namespace's wildcard
          or catch-all serves.
        displayName: Domains
        path: domains
      - description: The settings of the gcp provider.
        displayName: Gcp
        path: gcp
      - description: The group that shares it, as namespace/name unless the class
          lists it.
        displayName: Group
        path: group
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The settings of the haproxy provider.
        displayName: Haproxy
        path: haproxy
      - description: Present if backends get ingress-nginx's request headers, and
          tenants' URLs may name any host.
        displayName: Ingress Nginx
        path: ingressNginx
      - description: Ports besides those of the listeners http and https. Only haproxy
          has any.
        displayName: Listeners
        path: listeners
      - description: The LoadBalancerClass that the settings came from.
        displayName: Load Balancer Class
        path: loadBalancerClass
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Whether several namespaces may serve paths of one host.
        displayName: Share Hosts
        path: shareHosts
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      statusDescriptors:
      - description: IP addresses or host names.
        displayName: Addresses
        path: addresses
      - description: The cloud resources, and what goes wrong with them. Only gcp
          has it.
        displayName: Cloud
        path: cloud
      - description: Accepted, PodsHealthy, Available, Frozen and Ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: ExternalNames that do not resolve, or only to forbidden addresses,
          with the reason.
        displayName: External Name Faults
        path: externalNameFaults
      - description: The port that HTTP clients use.
        displayName: Http Port
        path: httpPort
      - description: The port that HTTPS clients use.
        displayName: Https Port
        path: httpsPort
      - description: Secrets, as namespace/name, whose key pair the data plane has
          not received yet.
        displayName: Pending Key Pairs
        path: pendingKeyPairs
      - description: Secrets, as namespace/name, whose key pair the data plane refused,
          with its reason.
        displayName: Refused Key Pairs
        path: refusedKeyPairs
      - description: RouteTables are being served as they were at this resource version,
          or later.
        displayName: Served Revision
        path: servedRevision
      - description: 2 once every HAProxy pod reads spec.rules of RouteTables. Until
          then the tables have the first release's fields too.
        displayName: Table Format
        path: tableFormat
      version: v1alpha1
    - description: Runs Portico's agent on the nodes, which serves Service addresses
        with iptables.
      displayName: NodeAgent
      kind: NodeAgent
      name: nodeagents.portico.dev
      specDescriptors:
      - description: A URL at which nodes reach the API server without a Service proxy.
          The server's certificate must name its host.
        displayName: Api Server
        path: apiServer
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: 'Which of a Service''s spec.externalIPs are served: those that
          an AddressPool allows, all of them as by kube-proxy (any tenant can then
          capture any address), or none.'
        displayName: External IPs
        path: externalIPs
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Names of image pull Secrets in the operator's namespace.
        displayName: Image Pull Secrets
        path: imagePullSecrets
      - description: The iptables backend. Auto follows each node's kubelet.
        displayName: Iptables
        path: iptables
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Gives all traffic to cluster IPs the node's address as source.
        displayName: Masquerade All
        path: masqueradeAll
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Alongside serves only Services labelled service.kubernetes.io/service-proxy-name=portico,
          and leaves the rest to kube-proxy. Replace does all of kube-proxy's job;
          leaving it must be confirmed.
        displayName: Mode
        path: mode
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: CIDRs of the node addresses that serve node ports, or the word
          primary alone for the Node's own. The default is every address but loopback.
        displayName: Node Port Addresses
        path: nodePortAddresses
      - description: Labels that a node must have. The default is every Linux node.
        displayName: Node Selector
        path: nodeSelector
      - description: The CIDRs of the cluster's pods, which tell their traffic from
          outside traffic. The default is each Node's spec.podCIDRs, where its pods
          lie in them.
        displayName: Pod CIDRs
        path: podCIDRs
      - description: The pods' priority class.
        displayName: Priority Class Name
        path: priorityClassName
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Removes the rules that kube-proxy left behind. Set it once kube-proxy
          is gone from every node, and unset it before kube-proxy comes back.
        displayName: Remove Kube Proxy Rules
        path: removeKubeProxyRules
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: The container's resources. The default requests 100m of CPU and
          256Mi of memory.
        displayName: Resources
        path: resources
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
      - description: How often each agent checks all of its rules, and repairs them.
        displayName: Resync Seconds
        path: resyncSeconds
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Taints that the agents tolerate. The default is every taint.
        displayName: Tolerations
        path: tolerations
      statusDescriptors:
      - description: The API server's URL in force.
        displayName: Api Server
        path: apiServer
      - description: Accepted, Confirmed, PodsHealthy, RolledOut, OldRulesRemoved
          and Ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: 'While a change waits: the value of the annotation portico.dev/confirm
          that lets it go ahead. It is good for that one change.'
        displayName: Confirmation
        path: confirmation
      - description: How many nodes should run an agent.
        displayName: Desired Nodes
        path: desiredNodes
      - description: The mode in force, which stays Replace until leaving it is confirmed.
          It is absent once the agents have been told to stop.
        displayName: Mode
        path: mode
      - description: The labels that select the agents' nodes, as they are in force.
        displayName: Node Selector
        path: nodeSelector
      - description: How many run one that has applied its rules.
        displayName: Ready Nodes
        path: readyNodes
      - description: The agents' tolerations, as they are in force.
        displayName: Tolerations
        path: tolerations
      - description: How many run one with the settings and image in force.
        displayName: Updated Nodes
        path: updatedNodes
      version: v1alpha1
    - description: The resolved routes of one Ingress, and its conditions. Only the
        operator writes it.
      displayName: RouteTable
      kind: RouteTable
      name: routetables.portico.dev
      specDescriptors:
      - description: The load balancers that the table is meant for. Empty if the
          class refuses it.
        displayName: Attachments
        path: attachments
      - description: The settings of the rules' Service ports, sorted. On haproxy
          a port without any is left out.
        displayName: Backends
        path: backends
      - description: The key pairs to present.
        displayName: Certificates
        path: certificates
      - description: The hosts that the table holds. Only these are served. While
          it moves, it holds them on both load balancers.
        displayName: Claims
        path: claims
      - description: Hosts under a protection that covers a whole host and cannot
          be enforced. Every table's routes for them answer 503, except those for
          ACME challenges.
        displayName: Closed Hosts
        path: closedHosts
      - description: Filters for all of the rules.
        displayName: Filters
        path: filters
      - description: Addresses, certificates and the SSL policy in the cloud. Only
          gcp has them.
        displayName: Front End
        path: frontEnd
      - description: What the table asks for all routes of its hosts, other tables'
          too.
        displayName: Host Policy
        path: hostPolicy
      - description: The filters, as the first release's pods read them. Present only
          while such pods run.
        displayName: Options
        path: options
      - description: The first attachment, as the first release's pods read it. Present
          only while such pods run.
        displayName: Placement
        path: placement
      - description: The rules, as the first release's pods read them. Present only
          while such pods run.
        displayName: Routes
        path: routes
      - description: What happens to HTTP requests. Of two rules of equal precedence,
          the first wins.
        displayName: Rules
        path: rules
      - description: The object that the table was made from.
        displayName: Source
        path: source
      - description: What happens to TLS and TCP connections.
        displayName: Streams
        path: streams
      - description: Hosts whose rules were all refused. They are held all the same,
          so that no other host's rules get their requests.
        displayName: Unserved Hosts
        path: unservedHosts
      statusDescriptors:
      - description: The hosts of spec.claims, by load balancer. There are two entries
          while the table moves between load balancers.
        displayName: Claims
        path: claims
      - description: Accepted, BackendsResolved, CertificatesValid, SettingsApplied,
          Programmed and Ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: Everything that needs attention, errors first.
        displayName: Problems
        path: problems
      version: v1alpha1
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
  displayName: Portico
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxZjRlNzkiLz48cGF0aCBmaWxsPSIjZmZmIiBkPSJNMzIgMTAgOSAyM3Y0aDQ2di00ek0xMyAzMGg2djE4aC02em0xMSAwaDZ2MThoLTZ6bTEwIDBoNnYxOGgtNnptMTEgMGg2djE4aC02ek05IDUxaDQ2djRIOXoiLz48L3N2Zz4K
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - services
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - nodes
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - discovery.k8s.io
          resources:
          - endpointslices
          verbs:
          - list
          - watch
        - apiGroups:
          - portico.dev
          resources:
          - addresspools
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - get
          - create
          - update
        serviceAccountName: portico-agent
      - rules:
        - apiGroups:
          - portico.dev
          resources:
          - routetables
          verbs:
          - list
          - watch
        - apiGroups:
          - portico.dev
          resources:
          - loadbalancers
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - discovery.k8s.io
          resources:
          - endpointslices
          verbs:
          - list
          - watch
        serviceAccountName: portico-haproxy
      - rules:
        - apiGroups:
          - portico.dev
          resources:
          - apiservicemonitors
          - loadbalancerclasses
          verbs:
          - list
          - watch
        - apiGroups:
          - portico.dev
          resources:
          - addresspools
          verbs:
          - list
          - watch
          - patch
        - apiGroups:
          - portico.dev
          resources:
          - nodeagents
          verbs:
          - get
          - list
          - watch
          - patch
        - apiGroups:
          - portico.dev
          resources:
          - routetables
          verbs:
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - portico.dev
          resources:
          - loadbalancers
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - portico.dev
          resources:
          - addresspools/status
          - apiservicemonitors/status
          - loadbalancerclasses/status
          - loadbalancers/status
          - nodeagents/status
          - routetables/status
          verbs:
          - patch
        - apiGroups:
          - ""
          resources:
          - nodes
          - pods
          - services
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - get
          - create
          - update
        - apiGroups:
          - networking.k8s.io
          resources:
          - ingresses
          verbs:
          - get
          - list
          - watch
          - patch
        - apiGroups:
          - networking.k8s.io
          resources:
          - ingresses/status
          verbs:
          - patch
        - apiGroups:
          - networking.k8s.io
          resources:
          - ingressclasses
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - secrets
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - configmaps
          verbs:
          - list
          - watch
        - apiGroups:
          - cloud.google.com
          resources:
          - backendconfigs
          verbs:
          - list
          - watch
        - apiGroups:
          - networking.gke.io
          resources:
          - frontendconfigs
          - managedcertificates
          - servicenetworkendpointgroups
          verbs:
          - list
          - watch
        - apiGroups:
          - compute.cnrm.cloud.google.com
          resources:
          - computeaddresses
          - computebackendservices
          - computefirewalls
          - computeforwardingrules
          - computehealthchecks
          - computeinstancegroups
          - computemanagedsslcertificates
          - computesslcertificates
          - computetargethttpproxies
          - computetargethttpsproxies
          - computeurlmaps
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - services/status
          verbs:
          - patch
        - apiGroups:
          - networking.k8s.io
          resources:
          - servicecidrs
          verbs:
          - list
          - watch
        - apiGroups:
          - admissionregistration.k8s.io
          resourceNames:
          - portico-external-ips-default-deny
          resources:
          - validatingadmissionpolicies
          verbs:
          - list
          - watch
        - apiGroups:
          - admissionregistration.k8s.io
          resourceNames:
          - portico-external-ips-default-deny
          resources:
          - validatingadmissionpolicies/status
          verbs:
          - patch
        - apiGroups:
          - apiregistration.k8s.io
          resources:
          - apiservices
          verbs:
          - list
          - watch
        - apiGroups:
          - apiregistration.k8s.io
          resources:
          - apiservices/status
          verbs:
          - patch
        - apiGroups:
          - discovery.k8s.io
          resources:
          - endpointslices
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - namespaces
          verbs:
          - list
          - watch
        serviceAccountName: portico-operator
      deployments:
      - label:
          app.kubernetes.io/component: operator
          app.kubernetes.io/name: portico
        name: portico-operator
        spec:
          replicas: 2
          selector:
            matchLabels:
              app.kubernetes.io/component: operator
              app.kubernetes.io/name: portico
          template:
            metadata:
              labels:
                app.kubernetes.io/component: operator
                app.kubernetes.io/name: portico
            spec:
              containers:
              - args:
                - operator
                env:
                - name: RELATED_IMAGE_PORTICO
                  value: localhost/portico:dev
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                image: localhost/portico:dev
                imagePullPolicy: IfNotPresent
                livenessProbe:
                  failureThreshold: 6
                  httpGet:
                    path: /healthz
                    port: status
                  timeoutSeconds: 5
                name: operator
                ports:
                - containerPort: 9090
                  name: status
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: status
                  periodSeconds: 2
                  timeoutSeconds: 5
                resources:
                  limits:
                    memory: 1Gi
                  requests:
                    cpu: 100m
                    memory: 256Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                startupProbe:
                  failureThreshold: 120
                  httpGet:
                    path: /healthz
                    port: status
                  periodSeconds: 1
                  timeoutSeconds: 5
                volumeMounts:
                - mountPath: /tmp
                  name: tmp
              enableServiceLinks: false
              nodeSelector:
                kubernetes.io/os: linux
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: portico-operator
              topologySpreadConstraints:
              - labelSelector:
                  matchLabels:
                    app.kubernetes.io/component: operator
                    app.kubernetes.io/name: portico
                matchLabelKeys:
                - pod-template-hash
                maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: ScheduleAnyway
              volumes:
              - emptyDir: {}
                name: tmp
      permissions:
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - apps
          resourceNames:
          - portico-agent
          resources:
          - daemonsets
          verbs:
          - get
        serviceAccountName: portico-agent
      - rules:
        - apiGroups:
          - ""
          resources:
          - secrets
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resourceNames:
          - portico-haproxy-reports
          resources:
          - configmaps
          verbs:
          - create
          - patch
        serviceAccountName: portico-haproxy
      - rules:
        - apiGroups:
          - ""
          resources:
          - services
          - secrets
          verbs:
          - create
          - patch
          - delete
        - apiGroups:
          - apps
          resources:
          - deployments
          verbs:
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - get
          - patch
        - apiGroups:
          - ""
          resourceNames:
          - portico-haproxy-reports
          resources:
          - configmaps
          verbs:
          - list
          - watch
          - patch
          - delete
        - apiGroups:
          - apps
          resources:
          - daemonsets
          verbs:
          - list
          - watch
        - apiGroups:
          - apps
          resourceNames:
          - portico-agent
          - portico-agent-removal
          resources:
          - daemonsets
          verbs:
          - create
          - patch
          - delete
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - create
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - get
          - list
          - watch
          - delete
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - portico-operator
          resources:
          - leases
          verbs:
          - get
          - patch
        serviceAccountName: portico-operator
    strategy: deployment
  installModes:
  - supported: true
    type: OwnNamespace
  - supported: false
    type: SingleNamespace
  - supported: false
    type: MultiNamespace
  - supported: false
    type: AllNamespaces
  keywords:
  - ingress
  - load balancer
  - haproxy
  - kube-proxy
  - iptables
  - apiservice
  maturity: alpha
  minKubeVersion: 1.31.0
  provider:
    name: Portico
  relatedImages:
  - image: localhost/portico:dev
    name: portico
  version: 0.1.0
