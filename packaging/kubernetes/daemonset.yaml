# Wick on every node. It needs no service account, no runtime socket and no host file system.
apiVersion: v1
kind: Namespace
metadata:
  name: wick
  labels:
    # The only Pod Security level that admits hostPID and these capabilities.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: wick
  namespace: wick
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: wick}
  template:
    metadata:
      labels: {app.kubernetes.io/name: wick}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      containers:
        - name: wick
          image: wick:0.1.0
          env:
            - name: WICK_SERVER
              value: http://pyroscope.pyroscope:4040
            - name: WICK_INSTANCE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: WICK_METRICS_LISTEN
              value: 0.0.0.0:9464
          ports:
            - {name: metrics, containerPort: 9464}
          # Not /healthz, which also fails while the server is down. A restart would not help.
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            initialDelaySeconds: 30
            periodSeconds: 30
            timeoutSeconds: 5
          securityContext:
            # Kubernetes gives capabilities to no other user.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The default profile forbids reading processes outside containers. Needs Kubernetes 1.30.
            appArmorProfile: {type: Unconfined}
            # The same, for SELinux.
            seLinuxOptions: {type: spc_t}
            capabilities:
              drop: [ALL]
              # docs/reference/security.md explains each, and where SYS_ADMIN can be left out.
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE, SYSLOG, SYS_ADMIN]
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            # Twice the agent's own memory-limit.
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: state, mountPath: /var/lib/wick}
      volumes:
        # On the node, so that windows that were not pushed yet outlive the pod. The kubelet makes it
        # readable by all, and the agent closes it before it stores anything.
        - name: state
          hostPath: {path: /var/lib/wick-daemonset, type: DirectoryOrCreate}
---
# The metrics name every service on a node, and ask for no password. The kubelet's probe comes from
# the node itself, which a policy does not keep out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: wick
  namespace: wick
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: wick}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
        - namespaceSelector:
            matchLabels: {wick-metrics: allowed}
      ports:
        - {protocol: TCP, port: 9464}
