package io.mongowatch.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.finding.Doubt;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Access;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Obstacle;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.DiskUse;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WithheldTest {
    @ParameterizedTest
    @CsvSource({"true, WITHHELD, PARTIAL", "false, WITHHELD, BLIND", "true, FAULT, BLIND"})
    void onlyWhatAtlasWithholdsIsExcusedWhateverTheWords(boolean atlas, Obstacle obstacle, CheckStatus.State state) {
        ShardId shard = new ShardId("a");
        Doubt doubt = Doubt.of(new ReadFailure(DiskUse.class, shard, "it does not report its disk", obstacle));
        Verdicts verdicts = new Verdicts(List.of());
        verdicts.add(shard, Verdict.unknown(doubt).naming(shard));
        verdicts.excuse(new Access(false, atlas));
        assertThat(verdicts.status("disk_space", Optional.empty(), "").state()).isEqualTo(state);
    }
}
