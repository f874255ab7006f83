package: api
output: api.gen.go
generate:
  models: true
  client: true
  chi-server: true
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [ARN]
  prefer-skip-optional-pointer: true
  prefer-skip-optional-pointer-with-omitzero: true
