# The agent as a sidecar. Copy its container and volumes into your own mongos pod.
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
          image: mongowatch:0.1.0
          args:
            - --cluster.name=prod
            - --web.listen-address=:19216
            - --web.external-url=http://$(POD_IP):19216
            - --state.dir=/var/lib/mongowatch
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: MONGODB_USER_FILE, value: /run/secrets/mongowatch/user}
            - {name: MONGODB_PASSWORD_FILE, value: /run/secrets/mongowatch/password}
            - {name: MONGODB_SHARD_USER_FILE, value: /run/secrets/mongowatch/shard-user}
            - {name: MONGODB_SHARD_PASSWORD_FILE, value: /run/secrets/mongowatch/shard-password}
          ports:
            - {name: mongowatch, containerPort: 19216}
          # Neither route depends on MongoDB or on the role, so neither takes mongos out of service.
          readinessProbe:
            httpGet: {path: /-/ready, port: mongowatch}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 12
          livenessProbe:
            httpGet: {path: /-/healthy, port: mongowatch}
            initialDelaySeconds: 20
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 200Mi}
            limits: {cpu: "1", memory: 256Mi}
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
          secret: {secretName: mongowatch, defaultMode: 0440}
        - name: mongowatch-state
          emptyDir: {sizeLimit: 512Mi}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: mongowatch
spec:
  selector:
    matchLabels: {app: mongos}
  podMetricsEndpoints:
    - {port: mongowatch, interval: 15s, honorLabels: true}
