{{- define "mongowatch.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "mongowatch.labels" -}}
app.kubernetes.io/name: mongowatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The name of a cluster's resources. It takes (list $ cluster). A StatefulSet's name must leave room for its revision. */}}
{{- define "mongowatch.name" -}}
{{- $name := printf "%s-%s" (index . 0).Release.Name (toString (required "each cluster needs a name" (index . 1).name)) -}}
{{- if not (regexMatch "^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$" $name) -}}
{{- fail (printf "%q is no name for a resource: the release's and the cluster's names together take up to 52 lower-case letters, digits and dashes" $name) -}}
{{- end -}}
{{ $name }}
{{- end }}

{{- define "mongowatch.containerSecurity" -}}
runAsNonRoot: true
runAsUser: 10001
readOnlyRootFilesystem: true
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* The volume of a cluster's secret. It takes (list pods path). */}}
{{- define "mongowatch.login" -}}
login{{ if index . 0 }}-{{ base (index . 1) }}{{ end }}
{{- end }}

{{/* An agent's files. It takes (list $ name settings). */}}
{{- define "mongowatch.settings" -}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ index . 1 }}
  labels: {{- include "mongowatch.labels" (index . 0) | nindent 4 }}
data:
  settings.yml: {{ toYaml (index . 2) | quote }}
  {{- if (index . 0).Values.web.tlsSecret }}
  web.yml: "tls_server_config: {cert_file: /run/secrets/web/tls.crt, key_file: /run/secrets/web/tls.key}"
  {{- end }}
{{- end }}
