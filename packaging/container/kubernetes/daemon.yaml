# One daemon on each node, with a socket for each team. See docs/containers.md.
apiVersion: v1
kind: Namespace
metadata:
  name: kerncache
  labels:
    pod-security.kubernetes.io/enforce: privileged # the stricter levels forbid hostPath
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kerncache, namespace: kerncache}
data:
  kerncached.conf: |
    listeners = red=/run/kerncache-tenants/red/socket, blue=/run/kerncache-tenants/blue/socket
    # Builds run in the pods that ask for them, so these two describe the node and not this pod.
    jobs = 16
    memory-budget = 64G
    max-size = 50G
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kerncache, namespace: kerncache}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: kerncache}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kerncache}
    spec:
      automountServiceAccountToken: false
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      securityContext:
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # The kubelet makes host folders as root's.
        - name: folders
          image: kerncache:0.1.0
          command: [install, -d, -o, "61000", -g, "61000", -m, "0700",
                    /run/kerncache-tenants, /var/cache/kerncache]
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN, DAC_OVERRIDE, FOWNER]}
          volumeMounts:
            - {name: tenants, mountPath: /run/kerncache-tenants}
            - {name: cache, mountPath: /var/cache/kerncache}
      containers:
        - name: kerncached
          image: kerncache:0.1.0
          env:
            # With this, the probes and `kubectl exec` never start a daemon of their own.
            - {name: KERNCACHE_SOCKET, value: /run/kerncache/socket}
          startupProbe: # an upgrade may have a large index to convert
            exec: {command: [kerncache, stats]}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          readinessProbe:
            exec: {command: [kerncache, stats]}
            periodSeconds: 10
            timeoutSeconds: 10
          livenessProbe:
            exec: {command: [kerncache, stats]}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            runAsUser: 61000
            runAsGroup: 61000
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/kerncache, readOnly: true}
            - {name: own-socket, mountPath: /run/kerncache}
            - {name: tenants, mountPath: /run/kerncache-tenants}
            - {name: cache, mountPath: /var/cache/kerncache}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: kerncache}}
        - {name: own-socket, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: tenants, hostPath: {path: /run/kerncache-tenants, type: DirectoryOrCreate}}
        - {name: cache, hostPath: {path: /var/cache/kerncache, type: DirectoryOrCreate}}
