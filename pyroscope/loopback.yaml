# A single Pyroscope 2.x that listens on loopback only and contacts no one:
#   pyroscope -config.file=loopback.yaml
# It keeps its data under the current directory, and uses ports 4040, 7946, 9095 and 9099.

analytics:
  reporting_enabled: false
self_profiling:
  disable_push: true
tracing:
  enabled: false

# With the default, dual storage, the first push can stay invisible for a minute.
architecture_storage: v2

limits:
  # The default is 1h, and a backlog older than this is refused. Wick keeps 24 hours.
  reject_older_than: 24h

server:
  # Storage v2 takes this many profiles into a flush, twice a second. The default is 100.
  grpc_server_max_concurrent_streams: 1000
  http_listen_address: 127.0.0.1
  grpc_listen_address: 127.0.0.1
memberlist:
  bind_addr: [127.0.0.1]
  advertise_addr: 127.0.0.1
metastore:
  # Pyroscope 2.0 applies its retention of 31 days only if this is set.
  index: {cleanup_interval: 15m}
  min_ready_duration: 0s
segment_writer:
  lifecycler: {address: 127.0.0.1, min_ready_duration: 0s}
ingester:
  lifecycler: {address: 127.0.0.1, min_ready_duration: 0s}
frontend:
  instance_addr: 127.0.0.1
distributor:
  ring: {instance_addr: 127.0.0.1}
overrides_exporter:
  ring: {instance_addr: 127.0.0.1}
compactor:
  sharding_ring: {instance_addr: 127.0.0.1}
store_gateway:
  sharding_ring: {instance_addr: 127.0.0.1}
