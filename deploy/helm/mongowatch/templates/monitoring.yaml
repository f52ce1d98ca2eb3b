{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  # The scrape job takes this name, and the rules look for "mongowatch" in it.
  name: {{ .Release.Name }}-mongowatch
  labels:
    {{- include "mongowatch.labels" . | nindent 4 }}
    {{- range $key, $value := $monitoring.labels }}
    {{ $key }}: {{ quote $value }}
    {{- end }}
spec:
  selector:
    matchLabels: {mongowatch/release: {{ .Release.Name | quote }}}
  podMetricsEndpoints:
    - port: mongowatch
      interval: 15s
      honorLabels: true
      {{- if .Values.web.tlsSecret }}
      scheme: https
      tlsConfig: {{ toJson $monitoring.tlsConfig }}
      {{- end }}
{{- end }}
{{- if $monitoring.rules }}
{{- range $part := list "findings" "health" }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $.Release.Name }}-{{ $part }}
  labels:
    {{- include "mongowatch.labels" $ | nindent 4 }}
    {{- range $key, $value := $monitoring.labels }}
    {{ $key }}: {{ quote $value }}
    {{- end }}
spec: {{ $.Files.Get (printf "files/mongowatch.%s.yml" $part) | fromYaml | toJson }}
{{- end }}
{{- end }}
{{- if $monitoring.dashboards }}
{{- range $path, $_ := .Files.Glob "files/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-dashboard-{{ base $path | trimSuffix ".json" }}
  labels:
    {{- include "mongowatch.labels" $ | nindent 4 }}
    {{- range $key, $value := $monitoring.dashboardLabels }}
    {{ $key }}: {{ quote $value }}
    {{- end }}
data:
  mongowatch-{{ base $path }}: {{ $.Files.Get $path | quote }}
{{- end }}
{{- end }}
