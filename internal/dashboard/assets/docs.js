SwaggerUIBundle({ url: "/openapi.yaml", dom_id: "#swagger", deepLinking: true, validatorUrl: null });
