# Wick on this whole host, with Pyroscope and Grafana. Every port is on loopback.
#   sudo docker compose -f packaging/compose/compose.yaml up --build
name: wick

services:
  agent:
    build:
      context: ../..
      dockerfile: packaging/container/Containerfile
    image: wick:0.1.0
    # Only the image that was built here, never one of that name from a registry.
    pull_policy: build
    pid: host
    environment:
      WICK_SERVER: http://pyroscope:4040
    cap_drop: [ALL]
    # docs/reference/security.md explains each, and where SYS_ADMIN can be left out.
    cap_add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE, SYSLOG, SYS_ADMIN]
    # The default AppArmor and SELinux profiles forbid reading processes outside containers.
    security_opt: [no-new-privileges, apparmor=unconfined, label=disable]
    read_only: true
    mem_limit: 512m
    volumes: ["wick:/var/lib/wick"]
    restart: unless-stopped

  pyroscope:
    image: grafana/pyroscope:2.2.1
    command: [-config.file=/etc/pyroscope/wick.yaml]
    working_dir: /data
    ports: ["127.0.0.1:4040:4040"]
    volumes: ["./pyroscope.yaml:/etc/pyroscope/wick.yaml:ro", "pyroscope:/data"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.0.0
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana.yaml:/etc/grafana/provisioning/datasources/pyroscope.yaml:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  wick:
  pyroscope:
  grafana:
