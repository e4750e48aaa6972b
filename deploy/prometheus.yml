global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: sarstream
    authorization:
      credentials_file: /tmp/read-key
    static_configs:
      - targets: ["replica1:8000", "replica2:8000", "replica3:8000"]
