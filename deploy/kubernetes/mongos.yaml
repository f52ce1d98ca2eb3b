# The agent as a sidecar, one of which becomes the watcher. Copy its container and volumes into your own mongos pod.
# The chart in deploy/helm runs the watcher apart, which is safer: here it shares a pod with mongos.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mongos
spec:
  replicas: 3
  selector:
    matchLabels: {app: mongos}
  template:
    metadata:
      labels: {app: mongos}
    spec:
      securityContext:
        fsGroup: 10001
      containers:
        - name: mongos
          image: mongo:8.0.15
          # Add your own authentication and TLS options.
          args: [mongos, --configdb, "config/config-0.config:27017", --bind_ip_all]
          ports:
            - {name: mongodb, containerPort: 27017}
        - name: mongowatch
          image: mongowatch:0.3.0
          # A pod is ready only while all its containers are. So this one has no probes, and its command outlives the agent.
          # An image that cannot be pulled, or a kill for memory, still takes the pod out of service until the container runs again.
          command: [/opt/mongowatch/bin/mongowatch-sidecar]
          args:
            - --cluster.name=prod
            - --web.listen-address=:19216
            - --secrets.dir=/run/secrets/mongowatch
            - --state.dir=/var/lib/mongowatch
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: mongowatch, containerPort: 19216}
          resources:
            requests: {cpu: 50m, memory: 220Mi}
            limits: {cpu: "1", memory: 320Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: mongowatch-login, mountPath: /run/secrets/mongowatch, readOnly: true}
            - {name: mongowatch-state, mountPath: /var/lib/mongowatch}
      volumes:
        - name: mongowatch-login
          # Its keys are user and password, and for a sharded cluster shard-user and shard-password.
          secret: {secretName: mongowatch, defaultMode: 0440, optional: true}
        - name: mongowatch-state
          emptyDir: {sizeLimit: 512Mi}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: mongowatch
  # By default kube-prometheus-stack selects only what carries its own release's name.
  labels: {release: kube-prometheus-stack}
spec:
  selector:
    matchLabels: {app: mongos}
  podMetricsEndpoints:
    - {port: mongowatch, interval: 15s, honorLabels: true}
