package io.mongowatch.source.write.changestream;

import io.mongowatch.model.write.ResumePoint;

/**
 * Steps over an event that the server cannot build or the agent cannot hold. The error does not say where the event is,
 * so this reads singly up to it, finds its second by trial, and then finds the nearest time in that second from which
 * the stream opens.
 */
final class OversizeSearch {
    private static final int MAX_SINGLE_READS = 5000;

    private enum Step {
        IDLE,
        APPROACH,
        FIND_SECOND,
        FIND_INCREMENT
    }

    private Step step = Step.IDLE;
    private long failing;
    private long stride;
    private int singleReads;

    boolean isActive() {
        return step != Step.IDLE;
    }

    /** Whether the open cursor is only a trial, whose events must not be counted. */
    boolean isTrial() {
        return step == Step.FIND_SECOND;
    }

    /** Whether the next success completes a skip. */
    boolean isSkipping() {
        return step == Step.FIND_INCREMENT;
    }

    /** Where to open next, after a cursor opened at or read up to {@code at} failed. */
    ResumePoint failed(ResumePoint at) {
        if (step == Step.IDLE) {
            step = Step.APPROACH;
            singleReads = 0;
            return at;
        }
        if (step == Step.FIND_INCREMENT) {
            stride *= 2;
            return new ResumePoint(failing + stride, 0);
        }
        step = Step.FIND_SECOND;
        failing = at.clusterTime();
        return ResumePoint.atSecond(at.seconds() + 1);
    }

    /** Where to open after a trial got past the event. */
    ResumePoint trialPassed() {
        step = Step.FIND_INCREMENT;
        stride = 1;
        return new ResumePoint(failing + stride, 0);
    }

    void readOne() {
        if (step == Step.FIND_INCREMENT || ++singleReads > MAX_SINGLE_READS) {
            step = Step.IDLE;
        }
    }
}
