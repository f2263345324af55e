analytics:
  reporting_enabled: false
self_profiling:
  disable_push: true

# With the default, dual storage, the first push can stay invisible for a minute.
architecture_storage: v2

metastore:
  index:
    # Pyroscope 2.0 applies no retention without this, and its volume grows without end.
    cleanup_interval: 15m

limits:
  retention_period: 31d
  # The default is 1h, and a backlog older than this is refused. Wick keeps 24 hours.
  reject_older_than: 24h
