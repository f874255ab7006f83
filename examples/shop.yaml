# A shop on Fargate: a storefront, an API with database migrations, and a worker.
# The VPC, target group, roles, secret and log group are made elsewhere.
#
# The images here are where each service starts. After that CI deploys new ones,
# and applying an edit of this file keeps them.
clusters:
  - clusterName: shop
    capacityProviders: [FARGATE, FARGATE_SPOT]
    settings:
      - {name: containerInsights, value: enabled}
    tags:
      - {key: team, value: shop}

taskDefinitions:
  - family: web
    requiresCompatibilities: [FARGATE]
    networkMode: awsvpc
    cpu: "512"
    memory: "1024"
    executionRoleArn: &executionRole arn:aws:iam::111122223333:role/shop-execution
    containerDefinitions:
      - name: app
        image: registry.example.com/shop/web:1.4.0
        portMappings:
          - {name: http, containerPort: 8080}
        environment:
          - {name: API_URL, value: "http://api:8080"}
          - {name: LOG_LEVEL, value: info}
        healthCheck:
          command: [CMD, /bin/ready]
          startPeriod: 10
        logConfiguration: &logs
          logDriver: awslogs
          options:
            awslogs-group: /ecs/shop
            awslogs-region: eu-west-1
            awslogs-stream-prefix: shop

  # The API and the worker run one image, so one deploy of it moves both.
  - family: api
    requiresCompatibilities: [FARGATE]
    networkMode: awsvpc
    cpu: "512"
    memory: "1024"
    executionRoleArn: *executionRole
    taskRoleArn: &backendRole arn:aws:iam::111122223333:role/shop-backend
    containerDefinitions:
      - name: app
        image: registry.example.com/shop/backend:1.4.0
        command: [./serve]
        portMappings:
          - {name: http, containerPort: 8080, appProtocol: http}
        environment:
          - {name: LOG_LEVEL, value: info}
        secrets: &database
          - name: DATABASE_URL
            valueFrom: arn:aws:ssm:eu-west-1:111122223333:parameter/shop/database-url
        logConfiguration: *logs

  - family: worker
    requiresCompatibilities: [FARGATE]
    networkMode: awsvpc
    cpu: "256"
    memory: "512"
    executionRoleArn: *executionRole
    taskRoleArn: *backendRole
    containerDefinitions:
      - name: app
        image: registry.example.com/shop/backend:1.4.0
        command: [./work, --queue, orders]
        stopTimeout: 120
        secrets: *database
        logConfiguration: *logs

services:
  - serviceName: web
    cluster: shop
    taskDefinition: web
    desiredCount: 2 # only the count to start from; autoscaling has it after that
    launchType: FARGATE
    networkConfiguration: &network
      awsvpcConfiguration:
        subnets: [subnet-0a1b2c3d4e5f60001, subnet-0a1b2c3d4e5f60002]
        securityGroups: [sg-0a1b2c3d4e5f60001]
    loadBalancers:
      - targetGroupArn: arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/shop-web/0123456789abcdef
        containerName: app
        containerPort: 8080
    healthCheckGracePeriodSeconds: 30
    serviceConnectConfiguration: {enabled: true, namespace: shop.internal}
    deploymentConfiguration: &rollBackOnFailure
      deploymentCircuitBreaker: {enable: true, rollback: true}
    autoScaling:
      minCapacity: 2
      maxCapacity: 10
      policies:
        - policyName: cpu
          policyType: TargetTrackingScaling
          targetTrackingScalingPolicyConfiguration:
            targetValue: 60
            predefinedMetricSpecification: {predefinedMetricType: ECSServiceAverageCPUUtilization}

  - serviceName: api
    cluster: shop
    taskDefinition: api
    desiredCount: 2
    launchType: FARGATE
    networkConfiguration: *network
    serviceConnectConfiguration:
      enabled: true
      namespace: shop.internal
      services:
        - portName: http
          discoveryName: api
          clientAliases:
            - {dnsName: api, port: 8080}
    deploymentConfiguration: *rollBackOnFailure
    pinion:
      # Runs once on each new revision. The rollout starts only if it exits 0.
      beforeRollout: {container: app, command: [./migrate]}

  - serviceName: worker
    cluster: shop
    taskDefinition: worker
    desiredCount: 3
    capacityProviderStrategy:
      - {capacityProvider: FARGATE, base: 1, weight: 1}
      - {capacityProvider: FARGATE_SPOT, weight: 3}
    networkConfiguration: *network
    deploymentConfiguration: *rollBackOnFailure
    pinion:
      dependsOn: [api] # so that it never runs ahead of the migration
