offline: true
model: test:model
providers:
  test: { base_url: 'http://127.0.0.1:37957/v1', retries: 0 }
