{{- $tls := .Values.web.tlsSecret }}
{{- $seen := dict }}
{{- range $cluster := .Values.clusters }}
{{- $name := include "mongowatch.name" (list $ $cluster) }}
{{- if hasKey $seen $name }}{{ fail (printf "two clusters are named %v; their alerts would be merged" $cluster.name) }}{{ end }}
{{- $_ := set $seen $name true }}
{{- $settings := $cluster.settings | default dict | toYaml }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "mongowatch.labels" $ | nindent 4 }}
data:
  settings.yml: {{ $settings | quote }}
  {{- if $tls }}
  web.yml: "tls_server_config: {cert_file: /run/secrets/web/tls.crt, key_file: /run/secrets/web/tls.key}"
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "mongowatch.labels" $ | nindent 4 }}
spec:
  ipFamilyPolicy: PreferDualStack
  selector: {mongowatch/watcher: {{ $name }}}
  ports:
    - {name: mongowatch, port: 19216, targetPort: mongowatch}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "mongowatch.labels" $ | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  # Otherwise a pod that cannot start would never be replaced by a corrected one.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {mongowatch/watcher: {{ $name }}}
  template:
    metadata:
      labels:
        {{- include "mongowatch.labels" $ | nindent 8 }}
        mongowatch/watcher: {{ $name }}
        mongowatch/release: {{ $.Release.Name | quote }}
      annotations:
        mongowatch/settings: {{ sha256sum $settings | quote }}
    spec:
      {{- with $.Values.serviceAccountName }}
      serviceAccountName: {{ . | quote }}
      {{- end }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      securityContext: {fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: mongowatch
          image: {{ include "mongowatch.image" $ | quote }}
          args:
            - --cluster.name={{ $cluster.name }}
            - --config.file=/etc/mongowatch/settings.yml
            - --secrets.dir=/run/secrets/mongodb
            - --state.dir=/var/lib/mongowatch
            - --web.listen-address=:19216
            - {{ printf "--web.external-url=%s" ($cluster.externalUrl | default (printf "%s://%s.%s.svc:19216" (ternary "http" "https" (empty $tls)) $name $.Release.Namespace)) | quote }}
            {{- if $tls }}
            - --web.config.file=/etc/mongowatch/web.yml
            {{- end }}
            {{- with $.Values.grafanaUrl }}
            - {{ printf "--grafana.url=%s" . | quote }}
            {{- end }}
            {{- range $cluster.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: mongowatch, containerPort: 19216}
          readinessProbe:
            httpGet: {path: /-/ready, port: mongowatch, scheme: {{ ternary "HTTP" "HTTPS" (empty $tls) }}}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /-/healthy, port: mongowatch, scheme: {{ ternary "HTTP" "HTTPS" (empty $tls) }}}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          resources: {{ toJson $.Values.resources }}
          securityContext: {{- include "mongowatch.containerSecurity" $ | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/mongowatch, readOnly: true}
            - {name: login, mountPath: /run/secrets/mongodb, readOnly: true}
            - {name: history, mountPath: /var/lib/mongowatch}
            {{- if $tls }}
            - {name: web, mountPath: /run/secrets/web, readOnly: true}
            {{- end }}
      volumes:
        - {name: settings, configMap: {name: {{ $name }}}}
        - {name: login, secret: {secretName: {{ required (printf "the cluster %v needs a secret" $cluster.name) $cluster.secret | quote }}, defaultMode: 288}}
        {{- if $tls }}
        - {name: web, secret: {secretName: {{ quote $tls }}, defaultMode: 288}}
        {{- end }}
  volumeClaimTemplates:
    - metadata: {name: history}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.history.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ $.Values.history.size }}}
{{- end }}
