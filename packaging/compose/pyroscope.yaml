analytics:
  reporting_enabled: false
self_profiling:
  disable_push: true

# With the default, dual storage, the first push can stay invisible for a minute.
architecture_storage: v2

server:
  # Storage v2 takes this many profiles into a flush, twice a second. The default is 100.
  grpc_server_max_concurrent_streams: 1000

metastore:
  index:
    # The default since 2.2. An older Pyroscope applies no retention without it.
    cleanup_interval: 15m

limits:
  retention_period: 31d
  # The default is 1h, and a backlog older than this is refused. Wick keeps 24 hours.
  reject_older_than: 24h
