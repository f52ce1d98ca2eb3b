{{- /* The chart does not own the mongos pods, so it keeps a patch for them. The sidecar has no probes, never exits, and needs no volume that could be missing. */}}
{{- range $cluster := .Values.clusters }}
{{- if $cluster.routerSidecar }}
{{- $name := include "mongowatch.name" (list $ $cluster) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-sidecar
  labels: {{- include "mongowatch.labels" $ | nindent 4 }}
data:
  patch.yaml: |
    spec:
      template:
        metadata:
          labels: {mongowatch/release: {{ $.Release.Name | quote }}}
        spec:
          containers:
            - name: mongowatch
              image: {{ include "mongowatch.image" $ | quote }}
              command: [/opt/mongowatch/bin/mongowatch-sidecar]
              args:
                - --cluster.name={{ $cluster.name }}
                - --cluster.role=off
                - {{ printf "--mongodb.uri=%s" ($cluster.routerUri | default "mongodb://localhost:27017") | quote }}
                - --config.file=/etc/mongowatch/settings.yml
                - --secrets.dir=/run/secrets/mongodb
                - --web.listen-address=:19216
                {{- if $.Values.web.tlsSecret }}
                - --web.config.file=/etc/mongowatch/web.yml
                {{- end }}
                {{- range $cluster.args }}
                - {{ quote . }}
                {{- end }}
              env:
                - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
                - {name: MONGOWATCH_SCHEME, value: {{ ternary "http" "https" (empty $.Values.web.tlsSecret) }}}
              ports:
                - {name: mongowatch, containerPort: 19216}
              resources: {{ toJson $.Values.resources }}
              securityContext: {{- include "mongowatch.containerSecurity" $ | nindent 16 }}
              volumeMounts:
                - {name: mongowatch-settings, mountPath: /etc/mongowatch, readOnly: true}
                - {name: mongowatch-login, mountPath: /run/secrets/mongodb, readOnly: true}
                {{- if $.Values.web.tlsSecret }}
                - {name: mongowatch-web, mountPath: /run/secrets/web, readOnly: true}
                {{- end }}
          volumes:
            - {name: mongowatch-settings, configMap: {name: {{ $name }}, optional: true}}
            - {name: mongowatch-login, secret: {secretName: {{ quote $cluster.secret }}, optional: true}}
            {{- with $.Values.web.tlsSecret }}
            - {name: mongowatch-web, secret: {secretName: {{ quote . }}, optional: true}}
            {{- end }}
{{- end }}
{{- end }}
