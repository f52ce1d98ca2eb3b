package io.mongowatch.detect;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionStats;
import java.util.List;

/** One detector with its own inventory and clock. */
public final class Rig {
    private final Detector detector;
    private final Inventory inventory = new Inventory();
    public long now = 1_000_000_000;

    public Rig(Detector detector) {
        this.detector = detector;
    }

    public static CollectionStats.Part part(double bytes, CollectionStats.Buckets buckets) {
        return new CollectionStats.Part(
                "host", bytes, 1000, 0, new CollectionStats.Work(0, 0, 0, 0, 0, 0, 0, 0), buckets);
    }

    /** Takes the observations, gives the detector's verdict, and lets some seconds pass. */
    public List<Diagnosis> step(int seconds, Observation... observations) {
        Assessment round =
                new Assessment(detector.spec().kind(), now, inventory, Tuning.DEFAULT, new Measurements(), probe -> {});
        for (Observation observation : observations) {
            inventory.update(observation);
            detector.observe(observation, round);
        }
        detector.assess(round);
        now += seconds * 1000L;
        return round.diagnoses();
    }
}
