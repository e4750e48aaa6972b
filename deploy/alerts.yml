groups:
  - name: sarstream
    rules:
      - alert: ReplicaDown
        expr: up{job="sarstream"} == 0
        for: 1m
        annotations: {summary: "A replica does not answer."}
      - alert: StoreDown
        expr: min(sarstream_store_up) == 0
        for: 1m
        annotations: {summary: "The database does not answer, so /samples is refused."}
      - alert: LearnerBehind
        expr: max(sarstream_pending_age_seconds) > 60 and max(sarstream_model_version) > 0
        for: 2m
        annotations: {summary: "A change has waited over a minute for a model."}
      - alert: LearnerFailing
        expr: max(increase(sarstream_learner_failures_total[10m])) > 0
        annotations: {summary: "The learner failed. GET /model has the error."}
      - alert: VersionUnreadable
        expr: sarstream_unreadable_version > 0
        for: 2m
        annotations: {summary: "A replica cannot read the version to serve. GET /model says why."}
      - alert: VersionHeldBack
        expr: max(sarstream_held_back_version) > 0
        for: 30s
        annotations: {summary: "The latest version does worse on the check set. GET /model says how."}
      - alert: SourceDisagrees
        expr: max by (source) (sarstream_source_disagreement) > 0.3
        for: 30s
        annotations: {summary: "Over 30% of one source's recent labels differ from the model's."}
      - alert: AccuracyLow
        expr: max(sarstream_accuracy) < 0.9
        for: 15m
        annotations: {summary: "Under 90% of recent samples were recognised before being learned."}
      - alert: ManyUnknown
        expr: sum(rate(sarstream_unknown_total[15m])) / sum(rate(sarstream_predictions_total[15m])) > 0.25
        for: 15m
        annotations: {summary: "Over a quarter of the chips are unlike anything learned."}
