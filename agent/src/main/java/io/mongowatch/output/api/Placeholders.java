package io.mongowatch.output.api;

import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Printable;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What a finding can fill in for the placeholders in its runbook's commands. Each value is an expression for mongosh,
 * except the one for the shell. A placeholder that is left is a syntax error, so a command that is pasted too early
 * does nothing.
 */
final class Placeholders {
    private Placeholders() {}

    static Map<String, String> of(Diagnosis diagnosis, boolean redacted) {
        Map<String, String> values = new LinkedHashMap<>();
        Namespace namespace = diagnosis.namespace();
        if (namespace != null) {
            values.put("<database>", Confirm.quote(namespace.database()));
            values.put("<collection>", Confirm.quote(namespace.collection()));
            values.put("<namespace>", Confirm.quote(namespace.toString()));
            Optional.of(namespace.toString())
                    .filter(name -> name.equals(Printable.of(name)))
                    .ifPresent(name -> values.put("<db.collection>", "'" + name.replace("'", "'\\''") + "'"));
        }
        diagnosis
                .get(EvidenceKeys.DOCUMENT_KEY)
                .or(() -> diagnosis.get(EvidenceKeys.KEY_VALUE))
                .ifPresent(key -> values.put("<key>", Confirm.of("").filter(key).text()));
        // A path that was cut or redacted would name another field.
        diagnosis
                .get(EvidenceKeys.FIELD)
                .filter(path -> !redacted && FieldPaths.isAddressable(path))
                .ifPresent(path -> values.put("<field>", Confirm.quote(path)));
        diagnosis
                .get(EvidenceKeys.SUGGESTED_INDEX)
                .filter(index -> !index.contains("*") && !index.contains("…"))
                .ifPresent(index -> {
                    values.put("<index>", index);
                    values.put(
                            "<options>",
                            diagnosis.get(EvidenceKeys.SUGGESTED_INDEX_OPTIONS).orElse("{}"));
                });
        diagnosis
                .get(EvidenceKeys.MEMBER)
                .filter(member -> !member.contains(","))
                .ifPresent(member -> values.put("<member>", Confirm.quote(member)));
        diagnosis.get(EvidenceKeys.ZONE).ifPresent(zone -> values.put("<zone>", Confirm.quote(zone)));
        return values;
    }
}
