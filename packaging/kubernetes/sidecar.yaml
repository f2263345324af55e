# Wick beside one application. It sees the processes of this pod and no others.
# Copy shareProcessNamespace, the wick container and its volume into your own pod template.
# It needs Kubernetes 1.29.
apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  shareProcessNamespace: true
  containers:
    - name: app
      image: your-application

  initContainers:
    # No probes: while any container of a pod is not ready, the application gets no traffic.
    - name: wick
      image: wick:0.1.0
      # It starts before the application, ends after it, and does not keep a Job from completing.
      restartPolicy: Always
      # The agent, under a parent that stays up whatever happens to it.
      args: [sidecar]
      lifecycle:
        # Holds the application back until sampling has begun or failed, for at most 20 s.
        postStart:
          exec: {command: [wick, sidecar, --wait]}
      env:
        - name: WICK_SERVER
          value: http://pyroscope:4040
        - name: WICK_POD_NAME
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
        - name: WICK_POD_NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
        - name: WICK_EXCLUDE
          value: process=wick(-[a-z]+)?
        - name: WICK_HISTORY_SIZE
          value: 64MiB
      securityContext:
        # Kubernetes gives capabilities to no other user.
        runAsUser: 0
        runAsNonRoot: false
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        seccompProfile: {type: RuntimeDefault}
        # SELinux's usual type for containers may not load BPF programs.
        seLinuxOptions: {type: spc_t}
        capabilities:
          drop: [ALL]
          # docs/reference/security.md explains each, and where SYS_ADMIN can be left out.
          add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE, SYSLOG, SYS_ADMIN]
      resources:
        requests: {cpu: 20m, memory: 64Mi}
        # Twice the agent's own memory-limit.
        limits: {memory: 512Mi}
      volumeMounts:
        - {name: wick-state, mountPath: /var/lib/wick}
  volumes:
    # On disk, and with no sizeLimit: going over one would evict the application too.
    - name: wick-state
      emptyDir: {}
