# Three OpenSearch nodes for a trial on one machine. This file has not been run: the tests use scripts/opensearch.
#
#   docker compose up -d
#   antecede add "opensearch://127.0.0.1:9201,127.0.0.1:9202,127.0.0.1:9203/patents?shards=3&replicas=1" downloads/
#
# The nodes have no password, so their ports are published on loopback only. The host needs vm.max_map_count >= 262144.
x-node: &node
  image: opensearchproject/opensearch:3.5.0
  restart: unless-stopped
  ulimits:
    nofile: { soft: 65536, hard: 65536 }

x-settings: &settings
  discovery.seed_hosts: node1,node2,node3
  cluster.initial_cluster_manager_nodes: node1,node2,node3
  OPENSEARCH_JAVA_OPTS: -Xms2g -Xmx2g
  DISABLE_INSTALL_DEMO_CONFIG: "true"
  DISABLE_SECURITY_PLUGIN: "true"
  # The image's query insights plugin keeps the text of slow queries, and so drafts.
  search.insights.top_queries.latency.enabled: "false"
  search.insights.top_queries.cpu.enabled: "false"
  search.insights.top_queries.memory.enabled: "false"

services:
  node1:
    <<: *node
    environment: { <<: *settings, node.name: node1 }
    ports: ["127.0.0.1:9201:9200"]
    volumes: ["data1:/usr/share/opensearch/data"]
  node2:
    <<: *node
    environment: { <<: *settings, node.name: node2 }
    ports: ["127.0.0.1:9202:9200"]
    volumes: ["data2:/usr/share/opensearch/data"]
  node3:
    <<: *node
    environment: { <<: *settings, node.name: node3 }
    ports: ["127.0.0.1:9203:9200"]
    volumes: ["data3:/usr/share/opensearch/data"]

volumes:
  data1:
  data2:
  data3:
