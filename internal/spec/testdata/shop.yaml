# The shop, in production.
$schema: http://127.0.0.1:8080/spec.schema.json

x-fargate: &fargate
  cluster: shop
  launchType: FARGATE
  networkConfiguration:
    awsvpcConfiguration: {subnets: [subnet-0a, subnet-0b]}

clusters:
  - clusterName: shop # shared with nobody

taskDefinitions:
  - family: web
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    cpu: 256
    memory: 0.5 GB
    containerDefinitions:
      - name: app
        image: registry.example.com/shop:1.4.0
        essential: true
        environment:
          - {name: GREETING, value: Grüß Gott}
          - {name: VERSION, value: 1.10}
          - name: BANNER
            value: |
              two
              lines

services:
  # Takes the orders.
  - serviceName: web
    <<: *fargate
    taskDefinition: web
    desiredCount: 2
    autoScaling:
      minCapacity: 2
      maxCapacity: 10
      policies:
        - policyName: cpu
          policyType: TargetTrackingScaling
          targetTrackingScalingPolicyConfiguration:
            targetValue: 62.5
            predefinedMetricSpecification: {predefinedMetricType: ECSServiceAverageCPUUtilization}
    pinion:
      dependsOn: [queue]
      ignore: [tags, deploymentConfiguration.alarms]
      beforeRollout: {container: app, command: [./migrate, 1]}

  - serviceName: queue
    cluster: shop
    taskDefinition: queue:7
    pinion: {manage: taskDefinition}
