# The DaemonSet as a base. docs/guides/containers.md#profile-every-node shows an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [daemonset.yaml]
