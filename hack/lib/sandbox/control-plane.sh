# shellcheck shell=bash
# etcd and the Kubernetes control plane. The working directory is $PRIVATE.

export KUBECONFIG=$PRIVATE/kubeconfig KUBECACHEDIR=$PRIVATE/cache

make_credentials() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >tokens.csv
  openssl ecparam -name prime256v1 -genkey -noout -out service-accounts.key
  quietly openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 365 -subj /CN=kubernetes \
    -addext "subjectAltName=IP:$CLIENT_IP,IP:${SERVICE_RANGE%.*}.1,DNS:kubernetes.default.svc" \
    -keyout api.key -out api.crt
  cat >"$KUBECONFIG" <<END
apiVersion: v1
kind: Config
current-context: sandbox
contexts: [{name: sandbox, context: {cluster: sandbox, user: admin}}]
users: [{name: admin, user: {token: "$token"}}]
clusters:
  - name: sandbox
    cluster:
      server: https://$CLIENT_IP:6443
      certificate-authority-data: $(base64 -w0 api.crt)
END
}

start_etcd() {
  spawn etcd etcd --data-dir etcd/data --listen-peer-urls http://127.0.0.1:2380 \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
    --heartbeat-interval 20 --election-timeout 100 # a lone member need not wait to elect itself
  await_process etcd curl --fail --max-time 5 http://127.0.0.1:2379/health
}

start_kube_apiserver() {
  cat >admission.yaml <<END
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      defaults: {enforce: baseline}
END
  spawn kube-apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 \
    --advertise-address "$CLIENT_IP" --tls-cert-file api.crt --tls-private-key-file api.key \
    --token-auth-file tokens.csv --authorization-mode RBAC --admission-control-config-file admission.yaml \
    --service-account-key-file service-accounts.key --service-account-signing-key-file service-accounts.key \
    --service-account-issuer https://kubernetes.default.svc \
    --service-cluster-ip-range "$(per_family "$SERVICE_RANGE" "$SERVICE_RANGE_IPV6")" \
    --allow-privileged --enable-aggregator-routing --kubelet-preferred-address-types InternalIP
  await_process kube-apiserver api_answers
}

start_controllers() {
  local shared=(--kubeconfig "$KUBECONFIG" --leader-elect=false)
  spawn kube-controller-manager kube-controller-manager "${shared[@]}" --kube-api-qps 200 --kube-api-burst 400 \
    --service-account-private-key-file service-accounts.key --root-ca-file api.crt \
    --flex-volume-plugin-dir "$PRIVATE/volume-plugins" \
    --bind-address 127.0.0.1 --tls-cert-file api.crt --tls-private-key-file api.key
  spawn kube-scheduler kube-scheduler "${shared[@]}" --secure-port 0
  await_process kube-controller-manager controllers_run
}

# Their checks are listed once all of them have started. An outage before then would end the process.
controllers_run() { curl --fail --max-time 5 --insecure 'https://127.0.0.1:10257/healthz?verbose' | grep endpointslice; }

# client-go's watch back-off grows to a minute, and resets only after two quiet minutes. Left running through repeated
# outages, the controllers leave EndpointSlices stale and mark healthy nodes as not ready. See docs/soak.md.
stop_controllers() {
  kill_process kube-controller-manager
  kill_process kube-scheduler
}

resume_controllers() { is_alive kube-controller-manager || start_controllers; }
