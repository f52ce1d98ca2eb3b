{{- $tls := .Values.web.tlsSecret }}
{{- $fleet := .Values.fleet }}
{{- $pods := int $fleet.pods }}
{{- $seen := dict }}
{{- $lists := dict }}
{{- /* Each agent is a name, its settings, its further arguments, and its secrets by their paths. */}}
{{- $agents := list }}
{{- range $cluster := .Values.clusters }}
{{- $name := include "mongowatch.name" (list $ $cluster) }}
{{- if hasKey $seen $name }}{{ fail (printf "two clusters are named %v; their alerts would be merged" $cluster.name) }}{{ end }}
{{- $_ := set $seen $name true }}
{{- $settings := $cluster.settings | default dict }}
{{- $secret := required (printf "the cluster %v needs a secret" $cluster.name) $cluster.secret }}
{{- if or (eq $pods 0) $cluster.routerSidecar }}
{{ include "mongowatch.settings" (list $ $name $settings) }}
{{- end }}
{{- if eq $pods 0 }}
{{- $args := concat (list (printf "--cluster.name=%v" $cluster.name) "--secrets.dir=/run/secrets/mongodb") ($cluster.args | default list) }}
{{- $agents = append $agents (dict "name" $name "settings" $settings "args" $args "url" $cluster.externalUrl "secrets" (dict "/run/secrets/mongodb" $secret)) }}
{{- else }}
{{- if or $cluster.args $cluster.externalUrl }}{{ fail (printf "in a fleet, %v takes settings in place of args, and fleet.externalUrl in place of its own" $cluster.name) }}{{ end }}
{{- $pod := ternary $cluster.pod (mod (adler32sum (sha256sum $name)) $pods) (hasKey $cluster "pod") | int }}
{{- if or (lt $pod 0) (ge $pod $pods) }}{{ fail (printf "the pod of %v must be from 0 to %d" $cluster.name (sub $pods 1)) }}{{ end }}
{{- $_ := set $lists (toString $pod) (append (get $lists (toString $pod) | default list) $cluster) }}
{{- end }}
{{- end }}
{{- range $pod, $clusters := $lists }}
{{- $entries := list }}
{{- $secrets := dict }}
{{- range $clusters }}
{{- $path := printf "/run/secrets/mongodb/%v" .name }}
{{- $entries = append $entries (merge (dict "name" (toString .name) "secrets" (dict "dir" $path)) (.settings | default dict)) }}
{{- $_ := set $secrets $path .secret }}
{{- end }}
{{- $name := include "mongowatch.name" (list $ (dict "name" (printf "fleet-%s" $pod))) }}
{{ include "mongowatch.settings" (list $ $name (dict "clusters" $entries)) }}
{{- $agents = append $agents (dict "name" $name "settings" $entries "args" list "url" (replace "{pod}" $pod $fleet.externalUrl) "secrets" $secrets) }}
{{- end }}
{{- range $agent := $agents }}
{{- $name := $agent.name }}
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
        mongowatch/settings: {{ sha256sum (toYaml $agent.settings) | quote }}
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
            - --config.file=/etc/mongowatch/settings.yml
            - --state.dir=/var/lib/mongowatch
            - --web.listen-address=:19216
            - {{ printf "--web.external-url=%s" ($agent.url | default (printf "%s://%s.%s.svc:19216" (ternary "http" "https" (empty $tls)) $name $.Release.Namespace)) | quote }}
            {{- if $tls }}
            - --web.config.file=/etc/mongowatch/web.yml
            {{- end }}
            {{- with $.Values.grafanaUrl }}
            - {{ printf "--grafana.url=%s" . | quote }}
            {{- end }}
            {{- range $agent.args }}
            - {{ quote . }}
            {{- end }}
          {{- if $pods }}
          env:
            - {name: JAVA_OPTS, value: -Xmx{{ $fleet.heap }}}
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
          resources: {{ toJson (ternary $.Values.resources $fleet.resources (eq $pods 0)) }}
          securityContext: {{- include "mongowatch.containerSecurity" $ | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/mongowatch, readOnly: true}
            {{- range $path, $_ := $agent.secrets }}
            - {name: {{ include "mongowatch.login" (list $pods $path) }}, mountPath: {{ $path }}, readOnly: true}
            {{- end }}
            - {name: history, mountPath: /var/lib/mongowatch}
            {{- if $tls }}
            - {name: web, mountPath: /run/secrets/web, readOnly: true}
            {{- end }}
      volumes:
        - {name: settings, configMap: {name: {{ $name }}}}
        {{- /* In a fleet, a secret that is missing leaves only its own cluster blind. */}}
        {{- range $path, $secret := $agent.secrets }}
        - {name: {{ include "mongowatch.login" (list $pods $path) }}, secret: {secretName: {{ quote $secret }}, defaultMode: 288, optional: {{ gt $pods 0 }}}}
        {{- end }}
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
          requests: {storage: {{ ternary $.Values.history.size $fleet.historySize (eq $pods 0) }}}
{{- end }}
